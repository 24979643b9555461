"""The parts of `verified fit`, `verified shares` and `verified rank`."""
