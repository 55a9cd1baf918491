"""Jobs that nobody sits in front of.

The desk turns webhooks and requests into orders, and writes them to the ledger. An attendant, in the same process or
on a worker, carries them out and posts the job's card there.
"""

CAPABILITY = r"^[a-z0-9][a-z0-9-]{0,39}$"
"""The name of something that a worker has and a job may need."""
