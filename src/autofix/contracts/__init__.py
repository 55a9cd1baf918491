"""Typed models and errors that every layer shares. No I/O."""
