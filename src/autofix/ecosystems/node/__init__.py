"""JavaScript and TypeScript projects, with npm, pnpm or Yarn."""

from autofix.ecosystems.node.project import NodeProject, detect

__all__ = ["NodeProject", "detect"]
