"""Support Flutter and plain Dart packages."""

import re

from autofix.ecosystems.base import Ecosystem, LocalPackage, nearest_folder
from autofix.host.tree import Tree


def _read_package(tree: Tree, manifest: str) -> LocalPackage:
    text = tree.text(manifest)
    name = "".join(re.findall(r"(?m)^name:\s*(\w+)", text)[:1])
    paths = re.findall(r"""\bpath:\s*["']?([\w.][^\s"',}]*)""", text)
    top = nearest_folder(manifest, lambda it: bool(re.search(r"(?m)^workspace:", tree.text(str(it / "pubspec.yaml")))))
    return LocalPackage("flutter", manifest, name, set(re.findall(r"(?m)^ +(\w+):", text)), paths, top)


ECOSYSTEM = Ecosystem(
    "autofix.ecosystems.flutter.project:detect", r"pubspec\.yaml", (".dart",), {"pubspec.yaml": _read_package}
)
