"""Cargo packages and workspaces, tested with the stable toolchain."""

from autofix.ecosystems.rust.project import detect

__all__ = ["detect"]
