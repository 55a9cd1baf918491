"""Load and merge settings."""
