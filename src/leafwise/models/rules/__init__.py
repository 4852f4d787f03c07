"""Rules that people write: reading, fitting and writing them."""
