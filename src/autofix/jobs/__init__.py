"""The durable job record and the one step engine."""
