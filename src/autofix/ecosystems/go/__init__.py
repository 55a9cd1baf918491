"""Support Go modules and workspaces, tested with `go test`."""

import re

from autofix.ecosystems.base import Ecosystem, LocalPackage, nearest_folder
from autofix.host.tree import Tree


def _read_package(tree: Tree, manifest: str) -> LocalPackage:
    text = tree.text(manifest)
    name = "".join(re.findall(r'(?m)^module\s+"?([^\s"]+)', text)[:1])
    required = set(re.findall(r"(?<!\S)(\S+)[ \t]+v\d", text))
    paths = re.findall(r'=>\s*"?(\.[^\s"]*)', text)
    top = nearest_folder(manifest, lambda it: str(it / "go.work") in tree)
    return LocalPackage("go", manifest, name, required, paths, top)


ECOSYSTEM = Ecosystem(
    "autofix.ecosystems.go.project:detect",
    r"go\.(mod|work)",
    (".go",),
    {"go.mod": _read_package},
    login_files=(".netrc",),
)
