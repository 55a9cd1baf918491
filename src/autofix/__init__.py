"""autofix turns a bug report into a proven fix."""
