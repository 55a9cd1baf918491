"""Run a coding agent that the user already has, as a program with its own login."""
