"""The parts of `verified bounds` that give each class's bounds."""
