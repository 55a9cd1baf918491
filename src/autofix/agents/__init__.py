"""Whoever answers a task."""
