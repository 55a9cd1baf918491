"""Read the addresses that people paste and that git remotes hold."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from autofix.contracts.errors import InputError
from autofix.contracts.forges import ForgeKind, ForgeSite, Repository
from autofix.contracts.publishing import IssueRef
from autofix.forges.http import is_loopback, origin
from autofix.forges.members import FORGES
from autofix.host import process
from autofix.host.tools import find_tool

Listed = Mapping[str, ForgeKind]
"""This maps the URL of each forge in the user's settings to its kind."""

_PUBLIC: Listed = {url: kind for kind, forge in FORGES.items() for url in forge.profile.public_sites}
_HOST_ALIASES = {alias: host for forge in FORGES.values() for alias, host in forge.profile.host_aliases.items()}
_ISSUE_PAGES = {page for forge in FORGES.values() for page in forge.profile.issue_pages}
_PULL_PAGES = {page for forge in FORGES.values() for page in forge.profile.pull_pages}
_PAGE_NAMES = "|".join(map(re.escape, _ISSUE_PAGES | _PULL_PAGES))
_SCP_STYLE = re.compile(r"(?P<host>(?:[\w.+-]+@)?\w[\w.-]+):(?!//|:)/?(?P<path>\S+)")
_PAGE = re.compile(rf"(?P<repository>/[^/]+/.+?)(?:/-)?/(?P<page>{_PAGE_NAMES})/(?P<number>[0-9]{{1,12}})(?:/.*)?")
_NAME = re.compile(r"(?!\.\.?$)\w[\w.+-]*|\.\w[\w.+-]*")


class UnknownForge(InputError):
    def __init__(self, url: str) -> None:
        super().__init__(
            "unknown_forge",
            f"autofix does not know which kind of forge {url} is. Add `forges: {{'{url}': KIND}}` to your settings, "
            f"with one of these as KIND: {kind_choices()}.",
        )
        self.url = url


@dataclass(frozen=True)
class PageLink:
    repository: Repository
    number: int
    is_pull: bool


def is_url(text: str) -> bool:
    return bool(re.fullmatch(r"https?://\S+", text.strip(), re.IGNORECASE))


def check_remote(url: str, listed: Listed) -> None:
    """Refuse an address that holds credentials, or that anyone on the way could read or change."""
    parts = _split(url)
    if parts.password or (parts.username and parts.scheme != "ssh"):
        raise InputError(
            "credentials_in_url",
            f"The URL for {parts.hostname} holds credentials. Leave them out, and use `autofix credential-set`.",
        )
    if parts.scheme == "http" and not is_loopback(url) and origin(url) not in map(origin, listed):
        message = f"{origin(url)} is plain HTTP. Use https, or list it under `forges` in your settings."
        raise InputError("insecure_url", message)


def site_of(url: str, listed: Listed) -> ForgeSite:
    parts = _split(url)
    sites = [ForgeSite(kind=kind, url=known) for known, kind in {**_PUBLIC, **listed}.items()]
    host = parts.hostname or ""
    for kind, forge in FORGES.items():
        if host.endswith(forge.profile.host_suffixes):
            sites.append(ForgeSite(kind=kind, url=f"https://{host}"))
    if parts.scheme == "ssh":
        by_name = {urlsplit(site.url).hostname: site for site in sites}
        if site := by_name.get(host) or by_name.get(host := _ssh_host_name(host)):
            return site
        raise UnknownForge(f"https://{host}")
    start = origin(url).replace(host, _HOST_ALIASES.get(host, host))
    if matches := [site for site in sites if f"{start}{parts.path}/".startswith(f"{site.url}/")]:
        return max(matches, key=lambda site: len(site.url))
    raise UnknownForge(start)


def repository_at(url: str, listed: Listed) -> Repository:
    """Return the repository that a web address or a git remote names."""
    site, parts = site_of(url, listed), _split(url)
    path = parts.path if parts.scheme == "ssh" else parts.path.removeprefix(urlsplit(site.url).path)
    names = path.strip("/").removesuffix(".git").split("/")
    nested = FORGES[site.kind].profile.has_nested_groups
    if len(names) < 2 or (len(names) > 2 and not nested) or not all(map(_NAME.fullmatch, names)):
        raise InputError("bad_url", f"{site.url}{path} is not a repository. Give one like {site.url}/owner/name.")
    return Repository(site=site, path="/".join(names))


def link_at(url: str, listed: Listed) -> PageLink:
    """Return the issue or pull request that a web address names."""
    check_remote(url, listed)
    page = _PAGE.fullmatch(_split(url).path)
    if not page:
        raise InputError("bad_url", f"{url} is not the address of an issue or pull request. Copy it from its page.")
    repository = repository_at(origin(url.strip()) + page["repository"], listed)
    return PageLink(repository, int(page["number"]), is_pull=page["page"] in _PULL_PAGES)


def issue_url(issue: IssueRef) -> str:
    return f"{issue.repository.url}/{FORGES[issue.repository.site.kind].profile.issue_path}/{issue.number}"


def kind_choices() -> str:
    return ", ".join(f"{kind} {forge.profile.kind_note}".strip() for kind, forge in FORGES.items())


def _split(url: str) -> SplitResult:
    url = url.strip()
    if scp := _SCP_STYLE.fullmatch(url):
        url = f"ssh://{scp['host']}/{scp['path']}"
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("https", "http", "ssh") and parts.port != 0 and re.match(r"[\w:]", parts.hostname or ""):
            return parts
    raise InputError("bad_url", "That is no HTTPS or SSH address. Give one like https://host/owner/name.")


def _ssh_host_name(alias: str) -> str:
    """Resolve a host alias from the SSH settings, as people with two accounts use. `ssh -G` does not connect."""
    if alias not in _HOST_ALIASES and (ssh := find_tool("ssh")):
        settings = process.run([ssh.path, "-G", alias], cwd=Path("/"), env=os.environ, timeout=10).output
        if found := re.search(r"^hostname (\S+)$", settings, re.MULTILINE):
            alias = found[1]
    return _HOST_ALIASES.get(alias, alias)
