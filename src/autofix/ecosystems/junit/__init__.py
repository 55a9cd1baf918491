"""Any test command that writes JUnit XML. Maven and Gradle need no configuration."""

from autofix.ecosystems.junit.project import detect

__all__ = ["detect"]
