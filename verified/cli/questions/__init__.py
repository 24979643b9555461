"""What `verified bounds` can be asked besides each class's range: one module for each kind."""
