"""Tell the new files that belong to an agent's change from backups, throw-away scripts, outputs and notes.

These are guesses from names, places and what refers to a file. They are safe because the gates judge the tree without
the files that were left out, and because the agent and the user are told of each one.
"""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import PurePosixPath

from autofix.contracts.roles import Role
from autofix.contracts.sources import LeftOutReason
from autofix.ecosystems.base import Project
from autofix.host.tree import Tree

_FIXTURE_FOLDER = re.compile(
    r"(^|/)_*(fixtures?|test[-_]?data|snapshots|goldens?)_*/|(^|/)(tests?|spec)/(.{1,200}/)?(data|resources|cases|samples)/"
)
_BACKUP = re.compile(r".+(~|\.(bak\d*|bk|bkp|backup|orig|rej|sw[op]))|#.+#|\.#.+")
# These mark a backup only if the name without them is a file too: `app.py-e`, `app_old.py`, `app copy.py`.
_COPY_MARK = re.compile(
    r"""(-e|-E|''|""|[-_. ](old|new|copy|bak|backup|orig|original|saved?|tmp|temp|fixed)\d*)(?=(\.\w+)?$)"""
)
_OUTPUT = re.compile(r".+\.(log|out|err|pid|tmp|prof|pstats|cpuprofile|stackdump)|core\.\d+")
_TEMPORARY = {"tmp", "temp", "scratch", "repro", "reproduce", "reproducer", "reproduction", "debug", "dbg"}
_SCRIPT_SUFFIXES = {".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".bash", ".rb", ".pl", ".ipynb"}
_DATA_SUFFIXES = {"", ".txt", ".json", ".xml", ".csv", ".html", ".tap"}
# These words are common in the names of real files, so they count only at the top of the project.
_TOP_PROGRAM_WORDS = _TEMPORARY | {
    "test", "tests", "check", "verify", "validate", "try", "run", "quick", "manual", "probe", "inspect", "explore",
    "investigate", "experiment", "playground", "poc", "demo", "bug", "issue", "fix", "patch", "edit", "script",
    "foo", "t", "x", "a",
}  # fmt: skip
_TOP_OUTPUT_WORDS = _TEMPORARY | {
    "out", "output", "stdout", "stderr", "log", "result", "results", "report", "junit", "before", "after",
    "test", "pytest", "failures", "errors",
}  # fmt: skip
_TOP_NOTE_WORDS = _TEMPORARY | {
    "note", "notes", "todo", "plan", "summary", "analysis", "findings", "investigation", "solution", "fix",
    "explanation", "scratchpad",
}  # fmt: skip
_SAMPLE_SUFFIXES = {".txt", ".csv", ".tsv", ".jsonl", ".dat", ".db", ".sqlite", ".sqlite3", ".pkl"}
# Tools and people look for these at the top of a project, so nothing in it has to name them.
_FOUND_BY_NAME = re.compile(
    r"[._].*|\w*file\..*|.*\.(conf|ios|android|native|web)\..*"
    r"|(setup|manage|main|index|app|server|[aw]sgi|tasks|dodo|hatch_build|pdm_build|\w+customize|middleware|proxy"
    r"|instrumentation|readme|licen[cs]e|copying|notice|authors|changes|changelog|history|news|version|runtime"
    r"|cmakelists|robots)\..*"
)
_FOLDER_OF_PROGRAMS = re.compile(r"(^|/)\.?(bin|scripts?|tools?|examples?|docs?|bench\w*|migrations?|commands|hooks)/")
_PRINTS_WHEN_RUN = re.compile(r"^(p?print\(|console\.log\(|if __name__ == .__main__.:)", re.MULTILINE)
_NEVER_THROW_AWAY = re.compile(r"(tsconfig|release).*|.*(requirements|constraints|\.(config|setup|d)\.).*")


def _is_in_fixture_folder(path: str) -> bool:
    return bool(_FIXTURE_FOLDER.search(path.lower()))


def may_be_handwritten(path: str) -> bool:
    """Tell whether a file that is named like a tool's output could be a fixture, or in a package named `build`."""
    if path.endswith((".pyc", ".DS_Store")):
        return False
    return _is_in_fixture_folder(path) or bool(re.search(r"(^|/)src/(main|test)/", path))


class StrayFiles:
    """A classifier for the new files of one workspace. `tree` holds its files, less those that git ignores."""

    def __init__(self, project: Project, base: Tree, tree: Tree) -> None:
        self._project = project
        self._base = base
        self._tree = tree
        self._changes = [change for change in base.store.changes(base.id, tree.id) if change.after]
        self._edited = {change.before.oid: change.path for change in self._changes if change.before}

    def find(
        self, new: Collection[str], ignored: Mapping[str, LeftOutReason], forced: Collection[str], also_used_by: str
    ) -> dict[str, LeftOutReason]:
        """Say which of the `new` and the `ignored` files to leave out, and why.

        `forced` are files that the base tracks although git ignores them. `also_used_by` is code that joins the change.
        """
        left_out = {path: reason for path in new if (reason := self._reason_by_name(path))} | dict(ignored)
        if not left_out:
            return {}
        forced_kinds = set(map(_kind, forced))

        def is_needed(path: str, text: str) -> bool:
            if path in ignored:
                return self._is_fixture(path, text, forced_kinds)
            return self._is_used(path, left_out[path], text)

        kept = [change.path for change in self._changes if change.path not in left_out]
        texts = [also_used_by, *map(self._added_text, kept)]
        # A file that stays may name another one, which then stays too.
        while texts:
            text = "\n".join(texts)
            kept = [path for path in left_out if is_needed(path, text)]
            for path in kept:
                del left_out[path]
            texts = list(map(self._added_text, kept))
        return left_out

    def _added_text(self, path: str) -> str:
        if _is_ignore_file(path):
            return ""
        old = set(self._base.text(path).splitlines())
        return "\n".join(line for line in self._tree.text(path).splitlines() if line not in old)

    def _reason_by_name(self, path: str) -> LeftOutReason | None:
        file = PurePosixPath(path)
        name, suffix = file.name.lower(), file.suffix.lower()
        words = [word for word in re.split(r"[^a-z]+", file.stem.lower()) if word] or [""]
        is_at_top = str(file.parent) in (".", self._project.root)
        role = self._project.role(path)
        if _BACKUP.fullmatch(name) or (self._is_copy(file) and not self._may_be_expected_output(path)):
            return LeftOutReason.BACKUP
        if _OUTPUT.fullmatch(name):
            return LeftOutReason.OUTPUT
        if role is Role.HARNESS or _NEVER_THROW_AWAY.fullmatch(name) or _is_in_fixture_folder(path):
            return None
        if role is Role.TEST and not self._is_stray_test(file):
            return None
        if self._is_in_temporary_folder(file) or (suffix in _SCRIPT_SUFFIXES and words[0] in _TEMPORARY):
            return LeftOutReason.SCRATCH
        if not is_at_top:
            return LeftOutReason.SCRATCH if self._is_program_among_modules(file) else None
        # The other source files of a compiled package are used without being named.
        is_program = suffix in (".go", ".rs", ".java", ".dart") and _kind(path) not in self._base_kinds
        if is_program and _TOP_PROGRAM_WORDS.intersection(words):
            return LeftOutReason.SCRATCH
        if suffix in (".md", ".txt") and _TOP_NOTE_WORDS.intersection(words):
            return LeftOutReason.NOTES
        if suffix in (".patch", ".diff") or (suffix in _DATA_SUFFIXES and _TOP_OUTPUT_WORDS.intersection(words)):
            return LeftOutReason.OUTPUT
        # Whatever its name, a script or a sample here stays only if something turns out to use it.
        is_script_or_sample = suffix in _SCRIPT_SUFFIXES | _SAMPLE_SUFFIXES and not _FOUND_BY_NAME.fullmatch(name)
        return LeftOutReason.SCRATCH if is_script_or_sample else None

    def _is_program_among_modules(self, file: PurePosixPath) -> bool:
        """Say whether it is a script to run by hand, outside the folders in which projects keep those."""
        if file.suffix not in _SCRIPT_SUFFIXES or _FOUND_BY_NAME.fullmatch(file.name.lower()):
            return False
        if _FOLDER_OF_PROGRAMS.search(str(file)) or self._project.role(str(file)) is Role.TEST:
            return False
        return bool(_PRINTS_WHEN_RUN.search(self._tree.text(str(file))))

    def _is_copy(self, file: PurePosixPath) -> bool:
        """Say whether it is named after a file beside it, with a mark of a copy or with that file's old content."""
        path, unmarked = str(file), str(file.parent / _COPY_MARK.sub("", file.name, count=1))
        entry = self._tree.entries.get(path)
        if entry and entry.oid in self._edited and path.startswith(self._edited[entry.oid]):
            return True
        if unmarked == path or unmarked not in self._tree:
            return False
        # `test_copy.py` and `parser_new.go` can be real code, so with a source file's suffix the content must tell.
        old = self._base.entries.get(unmarked)
        return path.startswith(unmarked) or bool(entry and entry in (old, self._tree.entries[unmarked]))

    def _may_be_expected_output(self, path: str) -> bool:
        """Tell whether this may be a fixture, since those come in pairs such as `a.txt` and `a_fixed.txt`."""
        return _is_in_fixture_folder(path) and not path.endswith(("-e", "-E"))

    def _is_stray_test(self, file: PurePosixPath) -> bool:
        """Say whether a test lies outside the project's test folders, while the change has another test in them."""
        folders = self._test_folders
        return str(file.parent) not in folders and any(
            _kind(change.path)[0] in folders and self._project.role(change.path) is Role.TEST
            for change in self._changes
        )

    def _is_in_temporary_folder(self, file: PurePosixPath) -> bool:
        return any(
            folder.name.lower().strip("._") in (_TEMPORARY - {"debug"}) and str(folder) not in self._base_folders
            for folder in file.parents
            if str(folder.parent) in (".", self._project.root)
        )

    def _is_used(self, path: str, reason: LeftOutReason, text: str) -> bool:
        is_test_data = self._project.role(path).is_test_side or _is_in_fixture_folder(path)
        has_peers = _kind(path) in self._base_kinds and bool(PurePosixPath(path).suffix)
        if reason is LeftOutReason.OUTPUT:
            # Code names the files that it writes too, so a name alone keeps nothing outside the tests' folders.
            return _is_in_fixture_folder(path) or (is_test_data and (has_peers or _names(text, path)))
        if reason is LeftOutReason.BACKUP:
            return _names(text, path) or (is_test_data and has_peers)
        return _names(text, path) or _imports(text, path) or self._is_wanted_by_old_code(path)

    def _is_fixture(self, path: str, text: str, forced_kinds: set[tuple[str, str]]) -> bool:
        """Say whether an ignored file is clearly meant to be committed."""
        if _kind(path) in forced_kinds:
            return _names(text, path) or _imports(text, path) or _is_in_fixture_folder(path)
        is_written_by_tests = {"out", "output", "actual", "tmp", "temp"}.intersection(re.split(r"[\W_]", path.lower()))
        return _is_in_fixture_folder(path) and _names(text, path) and not is_written_by_tests

    def _is_wanted_by_old_code(self, path: str) -> bool:
        """Say whether the base already refers to a script or a sample, whose absence may be the bug."""
        file = PurePosixPath(path)
        if file.suffix not in _SCRIPT_SUFFIXES | _SAMPLE_SUFFIXES or self._is_in_temporary_folder(file):
            return False
        python_imports = (f"import {file.stem}", f"from {file.stem}", f"{file.stem} import")
        words = (file.name, *(python_imports if file.suffix == ".py" else (f"./{file.stem}",)))
        users = self._base.store.mentioning(self._base.id, words)
        return any(not _is_ignore_file(user) and not user.endswith((".md", ".rst")) for user in users)

    @cached_property
    def _test_folders(self) -> set[str]:
        return {_kind(path)[0] for path in self._base.entries if self._project.role(path) is Role.TEST}

    @cached_property
    def _base_kinds(self) -> set[tuple[str, str]]:
        return set(map(_kind, self._base.entries))

    @cached_property
    def _base_folders(self) -> set[str]:
        return {str(each) for folder, _ in self._base_kinds for each in PurePosixPath(folder, "file").parents}


def _kind(path: str) -> tuple[str, str]:
    """Give a file's folder and suffix. Files that share both are taken to serve the same purpose."""
    file = PurePosixPath(path)
    return str(file.parent), file.suffix


def _is_ignore_file(path: str) -> bool:
    return path.endswith("ignore")


def _names(text: str, path: str) -> bool:
    name = PurePosixPath(path).name
    return name in text and bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", text))


def _imports(text: str, path: str) -> bool:
    file = PurePosixPath(path)
    module = file.parent.name if file.stem in ("__init__", "index", "mod") else file.stem
    if module not in text:
        return False
    stem = re.escape(module)
    if file.suffix == ".py":
        statement = rf"""^[ \t]*(from|import) [^#\n]*\b{stem}\b|^[ \t]+{stem},?$|["'](\w+\.)*{stem}["':.]"""
    else:
        statement = rf"""/{stem}(\.\w+)?["'`]|\bmod {stem};"""
    return bool(re.search(statement, text, re.MULTILINE))
