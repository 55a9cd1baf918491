"""A job's own git objects. autofix reads and writes trees only through this store."""

import hashlib
import io
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from autofix.host import scratch
from autofix.host.git import WITHOUT_USER_CONFIG, Git

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"
_ABSENT = "000000"

# These override the tree's attributes: no filter program runs, and no attribute hides a line from a diff.
_NO_PROGRAMS = "* -filter !diff !merge\n"
_NO_CONVERSION = "* -text -ident -working-tree-encoding\n"
AUTOFIX_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "autofix"), ("EMAIL", "autofix@localhost"))
}
_FIXED_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2000-01-01T00:00:00Z")
_DIFF = ("diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none")
_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_LFS_VERSION = "version https://git-lfs.github.com/spec/v1"
_LFS_POINTER_BYTES = 1024
_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_KEPT_ANSWER_BYTES = 16 * 1024
_KEPT_BLOBS, _KEPT_BLOB_BYTES = 256, 128 * 1024


@dataclass(frozen=True, slots=True)
class Entry:
    mode: str
    oid: str


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    before: Entry | None
    after: Entry | None


@dataclass(frozen=True, slots=True)
class Hunk:
    """The lines that one edit removes and adds, numbered from 1. An empty range starts at the line after the gap."""

    removed: range
    added: range


def has_digest(file: Path, sha256: str) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == sha256


def _attribute_files(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    return {path: entry for path, entry in entries.items() if f"/{path}".endswith("/.gitattributes")}


def _is_folder(root: Path, path: str) -> bool:
    """Tell whether the path is a real folder, with no link on the way."""
    return (root / path).is_dir() and (root / path).resolve() == root.resolve() / path


def _same_file(one: Path, other: Path) -> bool:
    """Tell whether two regular files have the same content and executable bit."""
    return not (one.stat().st_mode ^ other.stat().st_mode) & stat.S_IXUSR and one.read_bytes() == other.read_bytes()


def _one_a_line(oids: Iterable[str]) -> bytes:
    return "".join(f"{oid}\n" for oid in oids).encode()


def _update_index(git: Git, option: str, paths: list[str]) -> None:
    if paths:
        git.raw("update-index", option, "-z", "--stdin", stdin=os.fsencode("\0".join(paths)))


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._attributes_file = path / "info" / "attributes"
        # The default global ignore and attributes files apply even without a global config.
        isolated = {"GIT_DIR": str(path), "XDG_CONFIG_HOME": os.devnull, "GIT_ATTR_NOSYSTEM": "1"}
        self.git = Git(path, WITHOUT_USER_CONFIG | AUTOFIX_IDENTITY | _FIXED_DATES | isolated)
        self._listed: tuple[str, dict[str, Entry]] | None = None
        self._small_blobs: dict[str, bytes] = {}
        self._answers: dict[tuple[str, ...], bytes] = {}

    @staticmethod
    @lru_cache(1)
    def at(path: Path) -> "Store":
        """Return the store at this path. If it was the last one asked for, it still knows what was read from it."""
        return Store(path)

    @classmethod
    def create(cls, path: Path, object_format: str = "sha1", *, exact_bytes: bool = False) -> "Store":
        """Make an empty store. Files are converted as the tree's .gitattributes say, unless `exact_bytes` is set."""
        store = cls.at(path)
        (path / "info").mkdir(parents=True, exist_ok=True)
        store._attributes_file.write_text(_NO_PROGRAMS + (_NO_CONVERSION if exact_bytes else ""))
        store.git.raw("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        return store

    def tree_of(self, revision: str) -> str:
        return self._ask([revision], "rev-parse", "--verify", f"{revision}^{{tree}}").decode().strip()

    def entries(self, tree: str) -> dict[str, Entry]:
        """List the files of a tree, given by id. A job's trees differ little, so all share the first one's entries."""
        first, listing = self._listed = self._listed or (tree, self._list(tree))
        changes = [] if tree == first else self.changes(first, tree)
        found = listing | {change.path: change.after for change in changes if change.after}
        for change in changes:
            if not change.after:
                del found[change.path]
        return found if all(change.before for change in changes) else dict(sorted(found.items()))

    def blob(self, oid: str) -> bytes:
        if (content := self._small_blobs.get(oid)) is None:
            content = self.git.raw("cat-file", "blob", oid)
            if len(content) <= _KEPT_BLOB_BYTES and len(self._small_blobs) < _KEPT_BLOBS:
                self._small_blobs[oid] = content
        return content

    def blobs(self, oids: Iterable[str]) -> list[bytes]:
        """Read many blobs with one start of git."""
        answer = io.BytesIO(self.git.raw("cat-file", "--batch=%(objectsize)", stdin=_one_a_line(oids)))
        return [answer.read(int(size) + 1)[:-1] for size in answer]

    def sizes(self, oids: Iterable[str]) -> list[int]:
        return list(map(int, self.git.raw("cat-file", "--batch-check=%(objectsize)", stdin=_one_a_line(oids)).split()))

    def add_blob(self, content: bytes) -> str:
        return self.git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=content)

    def changes(self, old: str, new: str) -> list[Change]:
        records = os.fsdecode(self._ask([old, new], *_DIFF, "--raw", "-z", old, new)).split("\0")[:-1]
        found = []
        for details, path in zip(records[::2], records[1::2], strict=True):
            old_mode, new_mode, old_oid, new_oid, _ = details.removeprefix(":").split()
            before = None if old_mode == _ABSENT else Entry(old_mode, old_oid)
            after = None if new_mode == _ABSENT else Entry(new_mode, new_oid)
            found.append(Change(path, before, after))
        return found

    def line_counts(self, old: str, new: str) -> dict[str, tuple[int, int] | None]:
        """Count the added and removed lines by path. A binary file has None."""
        rows = (record.split("\t", 2) for record in self.git.records(*_DIFF, "--numstat", "-z", old, new))
        return {path: None if added == "-" else (int(added), int(removed)) for added, removed, path in rows}

    def hunks(self, old: str, new: str, path: str) -> list[Hunk]:
        def lines(start: bytes, length: bytes) -> range:
            count = int(length or 1)
            first = int(start) + (count == 0)
            return range(first, first + count)

        patch = self._ask([old, new], *_DIFF, "--patch", "--text", "--unified=0", old, new, "--", path)
        return [Hunk(lines(*numbers[:2]), lines(*numbers[2:])) for numbers in _HUNK.findall(patch)]

    def patch(self, old: str, new: str, *, binary: bool = False) -> bytes:
        return self.git.raw(*_DIFF, "--patch", *(("--binary", "--full-index") if binary else ()), old, new)

    def mentioning(self, tree: str, words: Iterable[str]) -> list[str]:
        """List the text files that hold any of the words."""
        if not (patterns := [part for word in sorted(words) for part in ("-e", word)]):
            return []
        found = self._ask([tree], "grep", "-I", "-l", "-z", "-w", "-F", *patterns, tree, or_status=1)
        return [record.partition(":")[2] for record in os.fsdecode(found).split("\0")[:-1]]

    def lfs_pointers(self, tree: str, entries: Mapping[str, Entry]) -> dict[str, str]:
        """Map the path of each Git LFS pointer to the SHA-256 of the content that it stands for."""
        attributes = _attribute_files(entries).values()
        if not any(entry.mode == FILE and b"filter=lfs" in self.blob(entry.oid) for entry in attributes):
            return {}
        patterns = ("-e", f"^{_LFS_VERSION}$", "-e", "^oid sha256:[0-9a-f]{64}$")
        found = os.fsdecode(self.git.attempt("grep", "-I", "-n", "-z", "-E", "--all-match", *patterns, tree).stdout)
        lines = re.findall(f"(?m)^{tree}:([^\0]{{1,1000}})\0(\\d+)\0(.*)\n", found)
        headed = {path for path, number, line in lines if (number, line) == ("1", _LFS_VERSION)}
        digests = {path: line[-64:] for path, _, line in lines if path in headed and line.startswith("oid")}
        sizes = self.sizes(entries[path].oid for path in digests)
        return {path: digests[path] for path, size in zip(digests, sizes, strict=True) if size < _LFS_POINTER_BYTES}

    def filters(self, tree: str, paths: Iterable[str]) -> dict[str, str]:
        """Map each path to the filter that the tree's attributes give it, if they give it one."""
        if not any(b"filter=" in self.blob(entry.oid) for entry in _attribute_files(self.entries(tree)).values()):
            return {}
        # The store's own attributes turn every filter off, so an empty repository that borrows its objects is asked.
        with scratch.folder() as folder, self._fresh_index(tree) as git:
            Store.create(folder, self.git.text("rev-parse", "--show-object-format"))._attributes_file.unlink()
            git = git.having(GIT_DIR=folder, GIT_OBJECT_DIRECTORY=self.path / "objects")
            question = os.fsencode("\0".join(paths))
            records = git.records("check-attr", "--cached", "-z", "--stdin", "filter", stdin=question)
        names = zip(records[::3], records[2::3], strict=True)
        return {path: name for path, name in names if name not in ("unspecified", "unset", "set")}

    def overlay(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        """Return the tree with these paths replaced, added or (for None) removed."""
        if not entries:
            return tree
        # Removals go first, so that a file can take the place of a folder.
        removed = [f"0 {'0' * len(tree)}\t{path}\0" for path, entry in entries.items() if not entry]
        added = [f"{entry.mode} {entry.oid}\t{path}\0" for path, entry in entries.items() if entry]
        with self._fresh_index(tree) as git:
            git.raw("update-index", "-z", "--replace", "--index-info", stdin=os.fsencode("".join(removed + added)))
            return git.text("write-tree")

    def replay(self, old: str, new: str, onto: str) -> str | None:
        """Apply the change from `old` to `new` to `onto`. Return the resulting tree, or None on a conflict."""
        if not (patch := self.patch(old, new, binary=True)):
            return self.tree_of(onto)
        with self._fresh_index(onto) as git:
            done = git.attempt("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
            return git.text("write-tree") if done.ok else None

    def commit(self, tree: str, parent: str | None, message: str) -> str:
        """Make an internal commit. The same arguments always give the same id."""
        return self.git.text("commit-tree", tree, *(("-p", parent) if parent else ()), stdin=message.encode())

    def freeze(self, folder: Path, start: str, ignored: Iterable[str] = ()) -> str:
        """Store a folder's files as a tree, as `git add` would. A fresh index sees edits that its own git hides."""
        with self._fresh_index(start) as git:
            git = git.in_work_tree(folder)
            excludes = Path(git.variables["GIT_INDEX_FILE"]).with_name("excludes")
            excludes.write_bytes(os.fsencode("".join(f"{pattern}\n" for pattern in ignored)))
            entries = self.entries(start)
            pointers = self.lfs_pointers(start, entries)
            filled = [path for path, digest in pointers.items() if has_digest(folder / path, digest)]
            # In a submodule `add` would run `git status`, and that any filter which the submodule's config names.
            nested = [path for path, entry in entries.items() if entry.mode == SUBMODULE and _is_folder(folder, path)]
            _update_index(git, "--assume-unchanged", filled + nested)
            _update_index(git, "--assume-unchanged", self._only_seemingly_edited(git, start, entries))
            git.raw("-c", f"core.excludesFile={excludes}", "-c", "advice.addEmbeddedRepo=false", "add", "--all")
            _update_index(git, "--no-assume-unchanged", nested)
            _update_index(git, "--remove", nested)  # reads only which commit each one is at
            return git.text("write-tree")

    def ignored(self, folder: Path, paths: Iterable[str], defaults: Path) -> set[str]:
        """Return the paths that the folder's .gitignore files, or else the patterns in `defaults`, leave out."""
        # check-ignore refuses literal pathspecs; the "./" keeps a leading colon from being read as magic.
        git = self.git.in_work_tree(folder).having(GIT_LITERAL_PATHSPECS="0")
        question = os.fsencode("".join(f"./{path}\0" for path in paths))
        words = ("-c", f"core.excludesFile={defaults}", "check-ignore", "--no-index", "--stdin", "-z")
        answer = git.raw(*words, stdin=question, or_status=1)  # 1: none is ignored
        return {path.removeprefix("./") for path in os.fsdecode(answer).split("\0")[:-1]}

    def tree_from(self, folder: Path, paths: list[str]) -> str:
        """Store just these files as a tree, those in nested repositories too."""
        with self._fresh_index("--empty") as git:
            _update_index(git.in_work_tree(folder), "--add", sorted(paths))
            return git.text("write-tree")

    def check_out(self, tree: str, folder: Path, index: Path) -> None:
        """Make the folder hold the tree. With the index of the last call, only what differs is written."""
        folder.mkdir(parents=True, exist_ok=True)
        index.with_name(f"{index.name}.lock").unlink(missing_ok=True)  # left by a killed run
        self.git.in_work_tree(folder).having(GIT_INDEX_FILE=index).raw("read-tree", "--reset", "-u", tree)

    def conversion_rules(self, entries: Mapping[str, Entry]) -> str:
        """Return a text that differs between two trees if the same blob may be checked out differently in them."""
        return repr((self._attributes_file.read_text(), _attribute_files(entries)))

    @contextmanager
    def checked_out(self, tree: str, paths: Iterable[str]) -> Iterator[Path]:
        """Give a temporary folder that holds just these files of the tree, as a fresh clone has them."""
        with scratch.folder() as folder:
            if names := os.fsencode("\0".join(paths)):
                with self._fresh_index(tree) as git:
                    git.in_work_tree(folder).raw("checkout-index", "-z", "--stdin", stdin=names)
            yield folder

    def with_contents(self, tree: str, contents: Mapping[str, bytes]) -> str:
        """Return the tree that writing these contents over its regular files and running `git add` would give."""
        with self.checked_out(tree, contents) as folder, self._fresh_index(tree) as git:
            edited = [path for path, content in contents.items() if (folder / path).read_bytes() != content]
            for path in edited:
                (folder / path).write_bytes(contents[path])
            _update_index(git.in_work_tree(folder), "--add", edited)
            return git.text("write-tree")

    def clone(self, commit: str, git_dir: Path) -> None:
        """Make a repository without remotes that holds only what the commit reaches, and the tags among that."""
        clone = Store.create(git_dir, self.git.text("rev-parse", "--show-object-format"))
        shutil.copyfile(self._attributes_file, clone._attributes_file)
        tags = self.git.text("tag", "--merged", commit).split()
        wanted = [f"{commit}:refs/heads/work", *(f"refs/tags/{tag}:refs/tags/{tag}" for tag in tags)]
        clone.fetch(self.path, wanted)
        clone.git.raw("symbolic-ref", "HEAD", "refs/heads/work")
        clone.git.raw("config", "core.bare", "false")
        clone.git.raw("read-tree", commit)

    def fetch(self, source: Path, refspecs: Iterable[str], depth: int | None = None) -> None:
        # The user's own config decides whether the source is a safe directory.
        git = Git(self.path).having(GIT_DIR=self.path)
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", f"--depth={depth}" if depth else "--update-shallow")
        git.raw("-c", "protocol.version=2", "-c", "protocol.file.allow=always", "fetch", *options, source, *refspecs)

    def _ask(self, revisions: list[str], *args: str, or_status: int = 0) -> bytes:
        """Run git, and remember a short answer if the revisions are ids, since what an id stands for never changes."""
        if (answer := self._answers.get(args)) is None:
            answer = self.git.raw(*args, or_status=or_status)
            if all(map(_ID.fullmatch, revisions)) and len(answer) <= _KEPT_ANSWER_BYTES:
                self._answers[args] = answer
        return answer

    def _only_seemingly_edited(self, git: Git, start: str, entries: Mapping[str, Entry]) -> list[str]:
        """List the files that nobody edited and `git add` would still change, such as CRLF committed under `text`."""
        git.raw("update-index", "-q", "--ignore-submodules", "--refresh")
        modified = git.records("diff-files", "--name-only", "-z", "--diff-filter=M", "--ignore-submodules=all")
        paths = [path for path in modified if entries[path].mode in (FILE, EXECUTABLE)]
        with self.checked_out(start, paths) as fresh:
            return [path for path in paths if _same_file(git.cwd / path, fresh / path)]

    def _list(self, tree: str) -> dict[str, Entry]:
        found = {}
        for record in self.git.records("ls-tree", "-r", "-z", "--full-tree", tree):
            details, _, path = record.partition("\t")
            mode, _, oid = details.split()
            found[path] = Entry(sys.intern(mode), oid)
        return found

    @contextmanager
    def _fresh_index(self, tree: str) -> Iterator[Git]:
        with scratch.folder() as folder:
            git = self.git.having(GIT_INDEX_FILE=folder / "index")
            git.raw("read-tree", tree)
            yield git
