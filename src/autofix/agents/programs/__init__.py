"""The coding agent that the user already has, run as a program with its own login."""
