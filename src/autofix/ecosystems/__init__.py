"""Each ecosystem is a language with its package managers and test runners. A new one is a package and a line here."""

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
