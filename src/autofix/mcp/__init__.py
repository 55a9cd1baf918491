"""Offer the step protocol as MCP tools, for an agent that drives autofix."""
