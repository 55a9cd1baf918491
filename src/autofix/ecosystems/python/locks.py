"""Read lock files as version constraints, so that the packages still come from the user's own index."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from packaging.utils import canonicalize_name

from autofix.ecosystems.python.manifests import Manifests, strings
from autofix.ecosystems.python.requirements import direct_reference
from autofix.host.parsing import Table, parse_object, table, tables

_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")


@dataclass
class LockFile:
    file: str | None = None
    pins: list[str] = field(default_factory=list)
    hashes: dict[str, list[str]] = field(default_factory=dict)
    """This holds, by pin, the hashes of the files that may be installed for it."""
    direct: dict[str, str] = field(default_factory=dict)
    """This holds, by name, the requirement for each package that comes from no index."""
    entries: list[Table] = field(default_factory=list)
    """These are the lock file's whole entries for third-party packages."""


def read_lock(manifests: Manifests) -> LockFile:
    workspace = [name for name in manifests.upwards("uv.lock") if _is_member(manifests, name)]
    file = next((name for name in (*_FILES, *workspace) if name in manifests), None)
    if file is None:
        return LockFile()
    lock = LockFile(file)
    packages = [package for package in _packages(manifests, file) if isinstance(package.get("name"), str)]
    versions = Counter(package["name"] for package in packages)
    # Groups that exclude each other may lock two versions for one Python. As pins they would contradict each other.
    shared = Counter((package["name"], marker) for package in packages for marker in set(_markers(package)))
    old_files = manifests.section(file, "metadata", "files") if file == "poetry.lock" else {}
    for package in packages:
        name, source = canonicalize_name(package["name"]), _source(package)
        direct = direct_reference(name, source, posixpath.dirname(file))
        markers = [marker for marker in _markers(package) if shared[package["name"], marker] == 1]
        if direct:
            lock.direct[name] = direct
        elif "virtual" in source or "version" not in package:
            continue
        elif markers or versions[package["name"]] == 1:
            pin = f"{name}=={package['version']}"
            pin += f"; {' or '.join(f'({marker})' for marker in markers)}" if versions[package["name"]] > 1 else ""
            lock.pins.append(pin)
            lock.hashes[pin] = _hashes(package, tables(old_files.get(package["name"])))
        if not (direct or "").startswith("-e"):
            lock.entries.append(package)
    return lock


def _markers(package: Table) -> list[str]:
    return strings(package.get("resolution-markers") or package.get("markers") or package.get("marker"))


def _hashes(package: Table, old_files: list[Table]) -> list[str]:
    """Return the hashes of a package's files, or none if one is unknown, since that file would then be refused."""
    listed = [*old_files, *tables(package.get("files")), *tables(package.get("wheels")), table(package, "sdist")]
    hashes = [str(it.get("hash") or f"sha256:{table(it, 'hashes').get('sha256')}") for it in listed if it]
    hashes += strings(package.get("hashes"))
    return hashes if all(re.fullmatch(r"sha(256|384|512):[0-9a-f]+", it) for it in hashes) else []


def _is_member(manifests: Manifests, file: str) -> bool:
    folder = posixpath.relpath(manifests.root, posixpath.dirname(manifests.path(file)) or ".")
    return any(folder in table(package, "source").values() for package in _packages(manifests, file))


def _packages(manifests: Manifests, file: str) -> list[Table]:
    if file != "Pipfile.lock":
        content = manifests.section(file)
        return tables(content.get("package") or content.get("packages"))
    content = parse_object(manifests.text(file))
    entries = {name: table(entry) for name, entry in {**table(content, "develop"), **table(content, "default")}.items()}
    return [
        {**entry, "name": name} | ({"version": str(entry["version"]).lstrip("=")} if "version" in entry else {})
        for name, entry in entries.items()
    ]


def _source(package: Table) -> Table:
    """Return where a locked package comes from, in the keys that `direct_reference` expects."""
    source = table(package, "source")
    match source.get("type"):  # Poetry's
        case "git":
            return {**source, "git": source.get("url"), "rev": source.get("resolved_reference")}
        case "directory" | "file":
            return {"path": source.get("url")}
        case "legacy":
            return {}
    if "git" in source:  # uv's
        address = urlsplit(str(source["git"]))
        inside = parse_qs(address.query).get("subdirectory", [None])[0]
        repository = address._replace(query="", fragment="").geturl()
        return {"git": repository, "rev": address.fragment, "subdirectory": inside}
    if vcs := table(package, "vcs"):  # pylock.toml's
        return {"git": vcs.get("url"), "rev": vcs.get("commit-id")}
    return source or table(package, "directory") or {key: package[key] for key in package if key != "editable"}
