"""Languages and their test runners: one member each."""

from autofix.ecosystems import node, python
from autofix.ecosystems.base import Detector

# In the order of detection.
ECOSYSTEMS: dict[str, Detector] = {
    "python": python.detect,
    "node": node.detect,
}
