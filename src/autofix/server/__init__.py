"""`autofix serve`: webhooks, a JSON API and a page."""
