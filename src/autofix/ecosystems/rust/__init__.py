"""Support Cargo packages and workspaces, tested with the stable toolchain."""

import posixpath
from collections.abc import Iterator
from pathlib import PurePosixPath

from autofix.ecosystems.base import Ecosystem, LocalPackage, nearest_folder
from autofix.host.parsing import Table, parse_toml, table
from autofix.host.tree import Tree


def _read_package(tree: Tree, manifest: str) -> LocalPackage:
    def read(folder: PurePosixPath) -> Table:
        return parse_toml(tree.text(str(folder / "Cargo.toml")))

    own = read(PurePosixPath(manifest).parent)
    top = nearest_folder(manifest, lambda folder: "workspace" in read(folder))
    shared = table(read(PurePosixPath(top or ".")), "workspace", "dependencies")
    up = posixpath.relpath(top or ".", posixpath.dirname(manifest) or ".")

    def paths() -> Iterator[str]:
        for section in (own, *table(own, "target").values()):
            for kind in ("dependencies", "dev-dependencies", "build-dependencies"):
                for name, entry in table(section, kind).items():
                    if path := table(entry).get("path"):
                        yield str(path)
                    elif table(entry).get("workspace") and (path := table(shared, name).get("path")):
                        yield f"{up}/{path}"

    return LocalPackage("rust", manifest, needs_paths=list(paths()), workspace=top, declares_tests="package" in own)


ECOSYSTEM = Ecosystem(
    "autofix.ecosystems.rust.project:detect",
    r"Cargo\.toml",
    (".rs",),
    {"Cargo.toml": _read_package},
    login_variables=r"CARGO_REGISTRIES_\w{1,99}_TOKEN=",
)
