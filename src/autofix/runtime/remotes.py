"""Find the forge that a source belongs to, and the source that an issue's address means."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autofix.config.load import load_user_config
from autofix.contracts.errors import InputError
from autofix.contracts.forges import Repository
from autofix.contracts.progress import Progress
from autofix.contracts.publishing import IssueRef
from autofix.contracts.reports import BugReport
from autofix.contracts.sources import SourceKind
from autofix.forges import connect, issues
from autofix.forges.http import origin
from autofix.forges.urls import Listed, UnknownForge, check_remote, is_url, link_at, repository_at
from autofix.host import files
from autofix.host.home import Home
from autofix.host.redact import redact
from autofix.host.scanner import register_secrets
from autofix.sources import open_source, source_at
from autofix.sources.base import Source
from autofix.sources.local_git import LocalGit

_NUMBER = re.compile(r"#?([0-9]{1,12})")


@dataclass(frozen=True)
class Upstream:
    repository: Repository
    ssh_url: str | None
    """The remote's SSH address, if the user reaches it over SSH."""


def upstream_of(source: Source, listed: Listed, wanted: Repository | None = None) -> Upstream | None:
    """Return the remote that is `wanted`; else `upstream`, which a fork's clone has; else `origin`; else any."""
    remotes = source.remotes() if isinstance(source, LocalGit) else {}
    found: dict[str, Upstream | UnknownForge] = {}
    for name, url in remotes.items():
        try:
            repository = repository_at(url, listed)
            check_remote(origin(url) if is_url(url) else url, listed)
            found[name] = Upstream(repository, None if is_url(url) else url)
        except UnknownForge as unknown:
            found[name] = unknown
        except InputError:
            continue  # a folder, or an address that no forge has
    matching = (each for each in found.values() if isinstance(each, Upstream) and each.repository.same_as(wanted))
    best = next(matching, None) or found.get("upstream") or found.get("origin") or next(iter(found.values()), None)
    if isinstance(best, UnknownForge):
        raise best
    return best


def locate(home: Home, path: Path | None, url: str | None, text: str = "") -> tuple[Source, IssueRef | None]:
    """Return the source, and the issue if `text` is the address or the number of one."""
    if path and url:
        raise InputError("usage", "Both --source-path and --repo-url are given. Keep one.")
    listed, issue = load_user_config(home.config_file).forges, None
    if is_url(text):
        link = link_at(text, listed)
        if link.is_pull:
            message = f"{text} is a pull request. Use `autofix verify` or `autofix checkout-pr` on it."
            raise InputError("not_an_issue", message)
        issue = IssueRef(repository=link.repository, number=link.number)
    if issue and not (path or url or _stands_in_clone_of(issue.repository, home, listed)):
        url = issue.repository.url
    source = open_source(SourceKind.REMOTE, url, home) if url else source_at(path or Path(), home)
    if number := _NUMBER.fullmatch(text):
        if not (upstream := upstream_of(source, listed)):
            raise InputError("no_forge", f"{source.location} has no remote on a forge. Give the issue's URL or text.")
        issue = IssueRef(repository=upstream.repository, number=int(number[1]))
    return source, issue


def names_an_issue(text: str) -> bool:
    return is_url(text) or bool(_NUMBER.fullmatch(text))


def fetch_report(home: Home, ref: IssueRef, folder: Path, progress: Progress) -> BugReport:
    """Fetch an issue as a bug report, and write its attachments to `folder`."""
    forge = connect(ref.repository)
    issue = forge.issue(ref.number)
    found = issues.attachments(forge, issue)
    for name, content in found.files.items():
        files.write_atomically(folder / name, content)
    title = " ".join(issue.title.split())
    register_secrets(home, title)
    progress.say(f"Issue {issue.number}{'' if issue.is_open else ' (closed)'}: {redact(title)}")
    for note in found.left_out:
        progress.say(f"Not attached: {note}")
    return BugReport(text=f"{title}\n\n{issues.discussion(issue)}".strip(), url=issue.url, attachments=(*found.files,))


def _stands_in_clone_of(repository: Repository, home: Home, listed: Listed) -> bool:
    with suppress(InputError):
        upstream = upstream_of(source_at(Path(), home), listed, repository)
        return upstream is not None and upstream.repository.same_as(repository)
    return False
