"""Choice tables, the terms and scenarios stated over them, and files of coefficients."""
