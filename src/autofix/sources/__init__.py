"""Open a source, and deliver to it."""
