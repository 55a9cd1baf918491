"""Go modules and workspaces, tested with `go test`."""

from autofix.ecosystems.go.project import detect

__all__ = ["detect"]
