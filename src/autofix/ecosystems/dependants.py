"""Read from a repository's manifests which of its packages depend on which."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from autofix.ecosystems import ECOSYSTEMS
from autofix.ecosystems.base import LocalPackage
from autofix.host.tree import Tree

_NOT_OUR_OWN = re.compile(
    r"(^|/)(testdata|(__)?fixtures(__)?|vendor|third_party|node_modules)/"
    r"|(^|/)(tests?|docs?)/([^/]+/){0,3}requirements\.txt$"
)


@lru_cache(1)
def read_packages(tree: Tree) -> list[LocalPackage]:
    """List the repository's own packages. A repository with only one needs no list, and gets an empty one."""
    manifests = {
        (posixpath.dirname(path), reader): path
        for ecosystem in ECOSYSTEMS.values()
        for name, reader in reversed(ecosystem.package_readers.items())
        for path in tree.entries
        if path.rpartition("/")[2] == name and not _NOT_OUR_OWN.search(path)
    }
    if len({folder for folder, _ in manifests}) < 2:
        return []
    return [reader(tree, path) for (_, reader), path in manifests.items()]


def packages_of(packages: Sequence[LocalPackage], path: str) -> list[LocalPackage]:
    """Return the nearest package of each ecosystem around a file."""
    around = (it for it in packages if it.folder == "." or path.startswith(f"{it.folder}/"))
    return list({it.ecosystem: it for it in sorted(around, key=lambda it: len(it.manifest.split("/")))}.values())


def dependants(tree: Tree, packages: Sequence[LocalPackage], changed: Iterable[tuple[str, str]]) -> list[LocalPackage]:
    """Return the packages that hold these files, and all that depend on those, directly or not.

    Each file comes as its ecosystem and its path.
    """
    reached: dict[str, LocalPackage] = {}
    for ecosystem, path in changed:
        # A file at the top of a workspace, such as its lock file, bears on every member.
        members = [it for it in packages if it.workspace == (posixpath.dirname(path) or ".")]
        reached |= {it.manifest: it for it in (*packages_of(packages, path), *members) if it.ecosystem == ecosystem}
    found = list(reached.values())
    for needed in found:  # the list grows as it is read
        importers = _importers(tree, packages, needed)
        new = [it for it in packages if it.manifest not in reached and (it.needs(needed) or it in importers)]
        reached |= {it.manifest: it for it in new}
        found += new
    return sorted(found, key=lambda it: it.manifest)


def _importers(tree: Tree, packages: Sequence[LocalPackage], needed: LocalPackage) -> list[LocalPackage]:
    """Find who imports a Node package: within a workspace that works without declaring it."""
    if not (needed.ecosystem == "node" and needed.workspace and needed.name):
        return []
    paths = tree.store.mentioning(tree.id, [f"'{needed.name}", f'"{needed.name}'])
    imports = re.compile(rf"""\b(from|import|require)[\s(]*['"]{re.escape(needed.name)}['"/]""")
    users = (it for path in paths for it in packages_of(packages, path) if imports.search(tree.text(path)))
    return [it for it in users if it.ecosystem == "node" and needed.workspace in (it.workspace, it.folder)]
