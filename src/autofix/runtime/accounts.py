"""Read and change the user's forge settings: kinds of forge, tokens, and where autofix may push."""

from autofix.config.load import editing_user_config, load_user_config
from autofix.contracts.forges import ForgeKind, ForgeSite, Repository
from autofix.contracts.publishing import CredentialStatus
from autofix.forges import credentials
from autofix.forges.tokens import Credential
from autofix.forges.urls import check_remote, is_url, site_of
from autofix.host.home import Home


def add_forge(home: Home, url: str, kind: ForgeKind) -> None:
    with editing_user_config(home) as document:
        document["forges"] = document.get("forges") or {}
        document["forges"][url] = kind


def may_push_to(home: Home, repository: Repository) -> bool:
    listed = load_user_config(home.config_file).publish_to
    return any(url.lower().rstrip("/").removesuffix(".git") in map(str.lower, repository.urls) for url in listed)


def allow_pushes_to(home: Home, repository: Repository) -> None:
    if not may_push_to(home, repository):
        with editing_user_config(home) as document:
            document["publish_to"] = document.get("publish_to") or []
            document["publish_to"].append(repository.url)


def set_credential(site: ForgeSite, owner: str | None, username: str | None, token: str) -> CredentialStatus:
    credentials.store(site, owner, Credential(token.strip(), "what you entered", username))
    return credential_status(site, owner, username)


def credential_status(site: ForgeSite, owner: str | None, username: str | None = None) -> CredentialStatus:
    """Say whether the site has a token. One that was stored for another user name does not count."""
    found = credentials.find(site, owner)
    if not found or (username and found.username not in (None, username)):
        return CredentialStatus(host=site.host, owner=owner, configured=False, source=None, username=username)
    return CredentialStatus(host=site.host, owner=owner, configured=True, source=found.source, username=found.username)


def site_named(home: Home, host: str) -> ForgeSite:
    """Return the forge that has this host name or URL."""
    listed = load_user_config(home.config_file).forges
    own = (url for url, kind in listed.items() if ForgeSite(kind=kind, url=url).host == host.lower())
    url = host if is_url(host) else next(own, f"https://{host}")
    check_remote(url, listed)
    return site_of(url, listed)
