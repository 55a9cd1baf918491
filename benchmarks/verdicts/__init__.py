"""Fakes and honest changes, and the verdicts that they get."""
