"""`autofix serve`: `app` takes requests, `intake` stores them as commands, and `job_worker` applies those."""

CAPABILITY = r"^[a-z0-9][a-z0-9-]{0,39}$"
"""This matches the name of something that a worker has and a job may need, such as android."""
