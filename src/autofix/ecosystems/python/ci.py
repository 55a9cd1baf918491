"""Read how a project's CI installs it and runs its tests. Nothing is run."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile

from autofix.ecosystems.kit.workflows import workflow_files
from autofix.ecosystems.python.commands import runs_tests
from autofix.ecosystems.python.manifests import Manifests, strings
from autofix.host.parsing import Table, parse_yaml, table, tables
from autofix.host.tree import Tree

_RECIPE_FILES = {"make": ("Makefile", "makefile"), "just": ("justfile", "Justfile", ".justfile")}
_USUAL_TARGETS = ("install", "install-dev", "dev", "develop", "init", "setup", "sync", "test", "tests")
_SPECIAL = re.compile(
    r"(?<![a-z])(min(imum|imal)?|lowest|old(est)?|nightly|dev|main|master|pre|(up|down)stream|third|pypy|bench\w*"
    r"|codspeed|docs?|lint\w*|mypy|typ\w+|integration|e2e|release|publish|deploy|wheels?|windows|macos)(?![a-z])"
)
_MATRIX_VALUE = re.compile(r"\$\{\{\s*matrix\.([\w-]+)\s*\}\}")
_MAKE_VARIABLE = re.compile(r"^(\w+) *(\+?)[:?]*= *([^#\n]*)", re.M)
_TAKES_A_PATH = re.compile(r"-[cp]|--(cov(-config)?|source|include|omit|rcfile|ignore|deselect|rootdir)")
_DEEPEST = 3
_MOST_CALLS = 500


@dataclass(frozen=True)
class Call:
    folder: str
    """The command runs in this folder, which is relative to the project's."""
    words: tuple[str, ...]


@dataclass(frozen=True)
class CiJob:
    file: str
    calls: list[Call]
    """A value from the matrix appears in these as `<name>`."""
    matrix: dict[str, list[str]]


class Ci:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._top = posixpath.relpath(".", manifests.root)
        self.files_read: set[str] = set()
        self._calls_left = _MOST_CALLS

    @cached_property
    def test_job(self) -> CiJob | None:
        """Return the plainest job that runs this project's tests, or else the usual targets of its Makefile."""
        seen: set[tuple[str, str]] = set()
        for file, _, job, defaults in sorted(self._jobs, key=_plainness):
            self._calls_left = _MOST_CALLS
            folder = str(defaults.get("working-directory", "."))
            # Generated workflows repeat a few steps in a thousand jobs.
            steps = {(folder, repr(step)): step for step in tables(job.get("steps"))}
            new = [step for key, step in steps.items() if key not in seen]
            seen.update(steps)
            if any(map(self.is_test_call, self._steps(new, folder))):
                self._calls_left = _MOST_CALLS
                calls = list(self._steps(job.get("steps"), folder))
                return CiJob(posixpath.basename(file), calls, _matrix(job))
        self._calls_left = _MOST_CALLS
        for tool in _RECIPE_FILES:
            if calls := list(self._recipes(tool, ".", _USUAL_TARGETS, 0)):
                return CiJob(_RECIPE_FILES[tool][0], calls, {})
        return None

    @cached_property
    def python_minors(self) -> set[int]:
        lists = [values for _, _, job, _ in self._jobs for name, values in _matrix(job).items() if "py" in name]
        rows = [row for _, _, job, _ in self._jobs for row in tables(table(job, "strategy", "matrix").get("include"))]
        lists.append([str(value) for row in rows for name, value in row.items() if "py" in str(name)])
        return {int(minor) for values in lists for minor in re.findall(r"(?<![\w.-])3\.(\d+)", " ".join(values))}

    def is_test_call(self, call: Call) -> bool:
        """Tell whether a command runs this project's tests, and not those of another package in the repository."""
        return runs_tests(call.words) and (not call.folder.startswith("..") or any(self.paths_in(call)))

    def paths_in(self, call: Call) -> list[str]:
        """Return the files and folders of the project that a command names, relative to the project's folder."""
        manifests = self._manifests
        arguments = (word for option, word in pairwise(call.words) if not _TAKES_A_PATH.fullmatch(option))
        words = [word.partition("::")[0] for word in arguments if re.match(r"[\w.]", word)]
        paths = [posixpath.relpath(manifests.path(f"{call.folder}/{word}"), manifests.root) for word in words]
        inside = [path for path in paths if not path.startswith("..")]
        return [path for path in inside if path in manifests or manifests.has_folder(path)]

    @cached_property
    def _jobs(self) -> list[tuple[str, str, Table, Table]]:
        """List each job of GitHub Actions with its file, its name and the defaults for its commands."""
        found: list[tuple[str, str, Table, Table]] = []
        for path in workflow_files(self._manifests.tree.under(".github")):
            workflow = _parse_yaml(self._read(f"{self._top}/{path}"))
            for name, job in table(workflow, "jobs").items():
                defaults = {**table(workflow, "defaults", "run"), **table(job, "defaults", "run")}
                found.append((path, str(name), table(job), defaults))
        return found

    def _steps(self, steps: object, default_folder: str, depth: int = 0) -> Iterator[Call]:
        for step in tables(steps) if depth < _DEEPEST else ():
            condition, action = str(step.get("if", "")), str(step.get("uses", ""))
            if re.search(r"(matrix|runner|github)\.", condition) and not re.search("(?i)ubuntu|linux|!", condition):
                continue  # it is for a special cell or event
            for name in ("action.yml", "action.yaml") if action.startswith("./") else ():
                inner = table(_parse_yaml(self._read(f"{self._top}/{action}/{name}")), "runs").get("steps")
                yield from self._steps(inner, ".", depth + 1)
            folder = str(step.get("working-directory", default_folder))
            # A workflow that is given its folder serves each package of a monorepo in turn.
            yield from self._script(str(step.get("run", "")), "." if "$" in folder else f"{self._top}/{folder}", depth)

    def _script(self, text: str, folder: str, depth: int) -> Iterator[Call]:
        """Yield a shell script's commands, and those of the targets and scripts that it calls."""
        text = re.sub(r"\$\{\{.{0,300}?\}\}", "$UNKNOWN", _MATRIX_VALUE.sub(r"<\1>", re.sub(r"\\\r?\n", " ", text)))
        values = dict(re.findall(r"""(?m)^[ \t]*(\w+)=["']?([\w./-]+)["']?$""", text))
        text = re.sub(r"\$\{?(\w+)\}?", lambda it: values.get(it[1], it[0]), text)
        for command in re.split(r"\n|&&", text) if depth <= _DEEPEST else ():
            words = _words(command)
            if not words or self._calls_left <= 0:
                continue
            self._calls_left -= 1
            folder = posixpath.relpath(self._manifests.path(folder), self._manifests.root)
            script = words[1] if words[0] in ("bash", "sh") and words[1:] else words[0]
            if words[0] == "cd" and words[1:]:
                folder = "." if re.search("[$<]", words[1]) else f"{folder}/{words[1]}"
            elif tool := next((word for word in words[:3] if word in _RECIPE_FILES), None):
                yield from self._recipes(tool, folder, words[words.index(tool) + 1 :] or ("all",), depth + 1)
            elif re.fullmatch(r".*/[\w-]+|.*\.sh", script) and f"{folder}/{script}" in self._manifests:
                yield from self._script(self._read(f"{folder}/{script}"), folder, depth + 1)
            else:
                yield Call(folder, words)

    def _recipes(self, tool: str, folder: str, targets: tuple[str, ...], depth: int) -> Iterator[Call]:
        text = "\n".join(self._read(f"{folder}/{name}") for name in _RECIPE_FILES[tool])
        text = with_make_variables(re.sub(r"\\\r?\n", " ", text))
        rules = {name: rule for name, *rule in re.findall(r"(?m)^@?([\w.-]++)[^:=\n]*:(?!=)(.*)((?:\n[ \t].*)*)", text)}
        for target in (name for name in targets if name in rules and depth <= _DEEPEST and self._calls_left > 0):
            self._calls_left -= 1
            needs, recipe = rules[target]
            yield from self._recipes(tool, folder, tuple(needs.partition("#")[0].split()), depth + 1)
            for line in recipe.splitlines():  # each line has a shell of its own
                yield from self._script(line.strip().lstrip("@-"), folder, depth)

    def _read(self, name: str) -> str:
        self.files_read |= {posixpath.normpath(name)} if name in self._manifests else set()
        return self._manifests.text(name)


def ci_of(manifests: Manifests) -> Ci:
    """Read a project's CI, only once for a stored tree, which cannot change."""
    return _stored_ci(manifests.tree, manifests.root) if isinstance(manifests.tree, Tree) else Ci(manifests)


@lru_cache(128)
def _stored_ci(tree: Tree, root: str) -> Ci:
    ci = Ci(Manifests(tree, root))
    _ = ci.test_job  # so that `files_read` is whole before another thread looks
    return ci


def with_make_variables(makefile: str) -> str:
    """Fill in a Makefile's plain variables."""
    values = {"MAKE": "make"}
    for name, appends, value in _MAKE_VARIABLE.findall(makefile):
        values[name] = f"{values.get(name, '') if appends else ''} {value}".strip()[:2000]
    lines = makefile.splitlines()
    for _ in range(3):  # a value may name another variable
        lines = [re.sub(r"\$[({](\w+)[)}]", lambda it: values.get(it[1], it[0]), line[:2000]) for line in lines]
    return "\n".join(lines)


def _plainness(found: tuple[str, str, Table, Table]) -> tuple[bool, bool, bool, int]:
    file, name, job, _ = found
    file = posixpath.basename(file).replace("main", "")
    is_special = _SPECIAL.search(f"{file} {name} {job.get('runs-on')}".lower())
    return bool(is_special), "services" in job, "test" not in name.lower(), len(name)


def _matrix(job: Table) -> dict[str, list[str]]:
    return {str(name): strings(it) for name, it in table(job, "strategy", "matrix").items() if isinstance(it, list)}


@lru_cache(4096)
def _words(command: str) -> tuple[str, ...]:
    try:
        words = shlex.split(command, comments=True)
    except ValueError:
        return ()
    return tuple(takewhile(lambda word: not re.fullmatch(r"[|;&]+|\d?>.*", word), words))


@lru_cache(64)
def _parse_yaml(text: str) -> Table:
    return table(parse_yaml(text, as_strings=True))
