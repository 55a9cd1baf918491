"""`autofix serve`: webhooks, a JSON API and a page."""

CAPABILITY = r"^[a-z0-9][a-z0-9-]{0,39}$"
"""The name of something that a worker has and a job may need."""
