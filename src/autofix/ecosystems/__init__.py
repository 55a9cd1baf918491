"""Languages and their test runners: one member each."""

from autofix.ecosystems import flutter, go, junit, node, python, react_native, rust
from autofix.ecosystems.base import Detector

# In the order of detection.
ECOSYSTEMS: dict[str, Detector] = {
    "flutter": flutter.detect,
    "react-native": react_native.detect,
    "python": python.detect,
    "node": node.detect,
    "go": go.detect,
    "rust": rust.detect,
    "junit": junit.detect,
}
