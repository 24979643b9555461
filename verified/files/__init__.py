"""Reading users' files exactly, and writing bounds so that they stay bounds."""
