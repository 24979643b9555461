"""The compiled bounds on a share over boxes. docs/regions.md derives them."""
