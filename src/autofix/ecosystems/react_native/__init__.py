"""React Native, bare or with Expo."""

from autofix.ecosystems.react_native.project import detect

__all__ = ["detect"]
