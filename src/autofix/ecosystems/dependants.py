"""Read from a repository's manifests which of its packages depend on which."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath

from autofix.ecosystems.node import packages as node
from autofix.ecosystems.python.declared import Declared
from autofix.ecosystems.python.manifests import Manifests, parse_toml, table
from autofix.ecosystems.python.requirements import name_of
from autofix.host.tree import Tree

_NOT_OUR_OWN = re.compile(
    r"(^|/)(testdata|(__)?fixtures(__)?|vendor|third_party|node_modules)/"
    r"|(^|/)(tests?|docs?)/([^/]+/){0,3}requirements\.txt$"
)
_PYTHON_PATH = re.compile(r"""(?:^(?:-e|--editable)?[ =]*'?(?:file:)?|@ *(?:file:|\{root:uri\}/)?)(\.[^\[;#']*)""")


@dataclass
class Package:
    ecosystem: str
    manifest: str
    name: str = ""
    needs_names: set[str] = field(default_factory=set)
    """These count only among the packages of one workspace: elsewhere a name stands for a released copy."""
    needs_paths: list[str] = field(default_factory=list)
    """These are relative to the package's folder."""
    workspace: str | None = None
    """The top folder of the workspace that it is in."""
    declares_tests: bool = False
    """It may have tests that no file's name shows."""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.manifest) or "."

    def needs(self, other: "Package") -> bool:
        if self.workspace and other.name in self.needs_names:
            return (self.ecosystem, self.workspace) == (other.ecosystem, other.workspace)
        return any(posixpath.normpath(f"{self.folder}/{path}") == other.folder for path in self.needs_paths)


@lru_cache(1)
def read_packages(tree: Tree) -> list[Package]:
    """List the repository's own packages. A repository with only one needs no list, and gets an empty one."""
    manifests = {
        (posixpath.dirname(path), reader): path
        for name, reader in reversed(_READERS.items())
        for path in tree.entries
        if path.rpartition("/")[2] == name and not _NOT_OUR_OWN.search(path)
    }
    if len({folder for folder, _ in manifests}) < 2:
        return []
    return [reader(tree, path) for (_, reader), path in manifests.items()]


def packages_of(packages: Sequence[Package], path: str) -> list[Package]:
    """Return the nearest package of each ecosystem around a file."""
    around = (it for it in packages if it.folder == "." or path.startswith(f"{it.folder}/"))
    return list({it.ecosystem: it for it in sorted(around, key=lambda it: len(it.manifest.split("/")))}.values())


def dependants(tree: Tree, packages: Sequence[Package], changed: Iterable[tuple[str, str]]) -> list[Package]:
    """Return the packages that hold these files, and all that depend on those, directly or not.

    Each file comes as its ecosystem and its path.
    """
    reached: dict[str, Package] = {}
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


def _importers(tree: Tree, packages: Sequence[Package], needed: Package) -> list[Package]:
    """Find who imports a Node package: within a workspace that works without declaring it."""
    if not (needed.ecosystem == "node" and needed.workspace and needed.name):
        return []
    paths = tree.store.mentioning(tree.id, [f"'{needed.name}", f'"{needed.name}'])
    imports = re.compile(rf"""\b(from|import|require)[\s(]*['"]{re.escape(needed.name)}['"/]""")
    users = (it for path in paths for it in packages_of(packages, path) if imports.search(tree.text(path)))
    return [it for it in users if it.ecosystem == "node" and needed.workspace in (it.workspace, it.folder)]


def _node(tree: Tree, manifest: str) -> Package:
    package = node.Package(tree, posixpath.dirname(manifest) or ".")
    top = package.workspace
    versions = [version for key in node.DEPENDENCY_KEYS for version in package.table(key).values()]
    aliases = {found[1] for it in versions if (found := re.match(r"workspace:(@?[^@]+)@", it))}
    paths = [
        found[1] for it in versions if (found := re.fullmatch(r"(?:(?:file|link|portal|workspace):|(?=\.))(.+)", it))
    ]
    # A test runner at the top of a workspace may run any member's code.
    names = package.dependencies | aliases | {member.name for member in package.members}
    has_script = not re.match(r"$|echo |exit |true$", package.scripts.get("test", "")) and not package.members
    workspace = top.folder if top.members else None
    return Package("node", manifest, package.name, names, paths, workspace, has_script)


def _python(tree: Tree, manifest: str) -> Package:
    manifests = Manifests(tree, posixpath.dirname(manifest) or ".")
    declared = Declared(manifests)
    lines = [declared.direct.get(name_of(line) or "", line) for line in declared.everything]
    paths = [found[1].strip() for line in lines if (found := _PYTHON_PATH.search(line))]
    tops = [name for name in manifests.upwards("pyproject.toml") if manifests.section(name, "tool", "uv", "workspace")]
    workspace = posixpath.dirname(manifests.path(tops[0])) or "." if tops else None
    has_doctests = "--doctest-" in tree.text(manifest)
    return Package("python", manifest, needs_paths=paths, workspace=workspace, declares_tests=has_doctests)


def _go(tree: Tree, manifest: str) -> Package:
    text = tree.text(manifest)
    name = "".join(re.findall(r'(?m)^module\s+"?([^\s"]+)', text)[:1])
    required = set(re.findall(r"(?<!\S)(\S+)[ \t]+v\d", text))
    paths = re.findall(r'=>\s*"?(\.[^\s"]*)', text)
    return Package("go", manifest, name, required, paths, _top(manifest, lambda it: str(it / "go.work") in tree))


def _cargo(tree: Tree, manifest: str) -> Package:
    def read(folder: PurePosixPath) -> dict[str, object]:
        return dict(parse_toml(tree.text(str(folder / "Cargo.toml"))))

    own = read(PurePosixPath(manifest).parent)
    top = _top(manifest, lambda folder: "workspace" in read(folder))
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

    return Package("rust", manifest, needs_paths=list(paths()), workspace=top, declares_tests="package" in own)


def _maven(tree: Tree, manifest: str) -> Package:
    text = tree.text(manifest)
    before, _, after = text.partition("<parent>")
    own = re.findall(r"<artifactId>\s*([^<\s]+)", before + after.partition("</parent>")[2])
    named = set(re.findall(r"<artifactId>\s*([^<\s]+)", text))
    tops = [str(it) for it in PurePosixPath(manifest).parents if "<module>" in tree.text(str(it / "pom.xml"))]
    return Package("junit", manifest, "".join(own[:1]), named, workspace=tops[-1] if tops else None)


def _dart(tree: Tree, manifest: str) -> Package:
    text = tree.text(manifest)
    name = "".join(re.findall(r"(?m)^name:\s*(\w+)", text)[:1])
    paths = re.findall(r"""\bpath:\s*["']?([\w.][^\s"',}]*)""", text)
    top = _top(manifest, lambda it: bool(re.search(r"(?m)^workspace:", tree.text(str(it / "pubspec.yaml")))))
    return Package("flutter", manifest, name, set(re.findall(r"(?m)^ +(\w+):", text)), paths, top)


def _top(manifest: str, is_top: Callable[[PurePosixPath], bool]) -> str | None:
    return next((str(folder) for folder in PurePosixPath(manifest).parents if is_top(folder)), None)


# Where a folder has several manifests of one ecosystem, the first listed stands for the package.
_READERS: dict[str, Callable[[Tree, str], Package]] = {
    "package.json": _node,
    **dict.fromkeys(("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements.txt"), _python),
    "go.mod": _go,
    "Cargo.toml": _cargo,
    "pom.xml": _maven,
    "pubspec.yaml": _dart,
}
