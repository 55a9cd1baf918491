"""Convert every kind of dependency declaration to lines of a requirements file."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from packaging.utils import canonicalize_name

from autofix.ecosystems.python.manifests import Manifests, strings
from autofix.host.parsing import Table

_NAME = re.compile(r"([A-Za-z0-9][\w.-]*)\s*+(?:\[([^\]]*)\])?\s*(?:$|[<>=!~;@(]|--)")
_ITSELF = re.compile(r"(?:(?:-e|--editable)[ =]*)?(?:file:)?\./?(?:\[([^\]]*)\])?")
_LOCAL = re.compile(r"((?:-e|--editable)[ =]*)?(?:file:)?([\w.][\w./-]*)((?:\[[^\]]*\])?(?: *+;.*)?)")
_INCLUDE = re.compile(r"(-r|--requirement|-c|--constraint)[ =]*(\S+)")
_FILE_NAME = re.compile(
    r"(?>[\w.-]*?(requirements|constraints))[\w.-]*\.(txt|in|pip)|requirements\.?d?/[\w.-]+\.(txt|in|pip)"
)
_FOLDERS = ("", "tests/", "test/", "ci/", ".ci/")


def name_of(line: str) -> str | None:
    found = _NAME.match(line)
    return canonicalize_name(found[1]) if found else None


def own_extras(line: str, project: str | None) -> list[str] | None:
    """Return the extras that a line names if it asks for the project itself, and otherwise None."""
    named = _NAME.match(line) if project and name_of(line) == project else None
    found = named or _ITSELF.fullmatch(line)
    return re.findall(r"[\w.-]+", found.groups()[-1] or "") if found else None


def requirement_files(manifests: Manifests) -> list[str]:
    """List the project's requirements files, without an `.in` file that has been compiled to a `.txt`."""
    candidates = (name for name in manifests.files if "requirements" in name)
    names = [name for name in candidates if any(_FILE_NAME.fullmatch(name.removeprefix(home)) for home in _FOLDERS)]
    return [name for name in names if not (name.endswith(".in") and f"{name[:-3]}.txt" in manifests)]


def expand(manifests: Manifests, lines: Iterable[str], seen: set[str], folder: str = "") -> list[str]:
    """Replace each `-r` line by that file's lines, and add the file's name to `seen`."""
    expanded = []
    for line in (re.sub(r"(^|\s)#.*", "", line).strip() for line in lines):
        include = _INCLUDE.fullmatch(line)
        if not include or "://" in line:
            expanded += [_from_project_folder(manifests, line)] if line else []
            continue
        name = posixpath.normpath(posixpath.join(folder, include[2]))
        if name in seen or name not in manifests:
            continue
        seen.add(name)
        text = re.sub(r"\\\r?\n", " ", manifests.text(name))
        inner = expand(manifests, text.splitlines(), seen, posixpath.dirname(name))
        expanded += [f"-c {entry}" for entry in inner if name_of(entry)] if "-c" in include[1] else inner
    return expanded


def _from_project_folder(manifests: Manifests, line: str) -> str:
    """Rewrite a path that is meant from a folder above the project's, as in a monorepo whose CI runs at the top."""
    found = _LOCAL.fullmatch(line)
    if not found or manifests.root == "." or (name_of(line) and "/" not in found[2]):
        return line
    editable, path, extras_and_marker = found.groups("")
    places = [*manifests.upwards(f"{path}/pyproject.toml"), *manifests.upwards(f"{path}/setup.py")]
    nearest = min(places, key=lambda place: place.count("../"), default="")
    if not nearest.startswith("../") or path.startswith(".."):
        return line
    folder = posixpath.relpath(posixpath.dirname(manifests.path(nearest)) or ".", manifests.root)
    return f"{editable}{folder if folder.startswith('.') else f'./{folder}'}{extras_and_marker}"


def from_table(dependencies: Table, folder: str = ".") -> list[str]:
    """Convert Poetry's and Pipenv's `name = "^1.2"` or `name = {version = ...}` to requirements."""
    return [
        _from_entry(name, entry if isinstance(entry, Mapping) else {"version": entry}, folder)
        for name, value in dependencies.items()
        if name != "python"
        for entry in (value if isinstance(value, list) else [value])
    ]


def _from_entry(name: str, entry: Table, folder: str) -> str:
    extras = f"[{','.join(strings(entry['extras']))}]" if entry.get("extras") else ""
    if direct := direct_reference(name + extras, entry, folder):
        return direct
    python = re.findall(r"([<>=!]{1,3})([\d.*]+)", specifier(str(entry.get("python", "*"))))
    markers = [f"python_version {sign} '{version}'" for sign, version in python]
    markers += [f"sys_platform == '{platform}'" for platform in strings(entry.get("platform"))]
    markers += [f"({marker})" for marker in strings(entry.get("markers"))]
    line = name + extras + specifier(str(entry.get("version", "*")))
    return f"{line}; {' and '.join(markers)}" if markers else line


def direct_reference(name: str, entry: Table, folder: str) -> str | None:
    """Convert a table that names a folder, repository or archive. A folder is editable, so that a fix in it counts."""
    if path := entry.get("path") or entry.get("editable") or entry.get("directory"):
        path = posixpath.normpath(posixpath.join(folder, str(path)))
        path = path if path.startswith((".", "/")) else f"./{path}"
        if not entry.get("git"):
            return path if path.endswith((".whl", ".gz", ".zip")) else f"-e {shlex.quote(path)}"
    if repository := entry.get("git"):
        address = re.sub(r"^(\w+@[\w.-]+):", r"ssh://\1/", str(repository).removeprefix("git+"))
        revision = next((entry[key] for key in ("revision", "rev", "ref", "tag", "branch") if entry.get(key)), None)
        inside = f"#subdirectory={quote(str(entry['subdirectory']))}" if entry.get("subdirectory") else ""
        return f"{name} @ git+{address}{f'@{revision}' if revision else ''}{inside}"
    return f"{name} @ {entry['url']}" if entry.get("url") else None


def specifier(constraint: str) -> str:
    """Convert Poetry's version constraint to a standard specifier. Of several alternatives, take the last."""
    clauses = []
    for sign, version in re.findall(r"(?:(\^|~=|~|[<>=!]=?)\s*)?(\d[\w.*+!]*)", constraint.rpartition("|")[2]):
        if sign not in ("^", "~"):
            clauses.append(f"{'==' if sign in ('', '=') else sign}{version}")
            continue
        numbers = [int(number) for number in re.findall(r"(?:^|\.)(\d+)", version)[:3]]
        first = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
        place = first if sign == "^" else min(1, len(numbers) - 1)
        clauses += [f">={version.removesuffix('.*')}", "<" + ".".join(map(str, [*numbers[:place], numbers[place] + 1]))]
    return ",".join(clauses)
