"""Flutter, and plain Dart."""

from autofix.ecosystems.flutter.project import detect

__all__ = ["detect"]
