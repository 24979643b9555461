"""What `verified reproduce` prints, and the report that it writes."""
