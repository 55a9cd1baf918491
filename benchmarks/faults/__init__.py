"""The kill campaign."""
