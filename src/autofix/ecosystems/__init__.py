"""Languages and their test runners: one member each."""

from autofix.ecosystems import flutter, go, junit, node, python, react_native, rust
from autofix.ecosystems.base import Ecosystem

# In the order of detection.
ECOSYSTEMS: dict[str, Ecosystem] = {
    "flutter": flutter.ECOSYSTEM,
    "react-native": react_native.ECOSYSTEM,
    "python": python.ECOSYSTEM,
    "node": node.ECOSYSTEM,
    "go": go.ECOSYSTEM,
    "rust": rust.ECOSYSTEM,
    "junit": junit.ECOSYSTEM,
}
