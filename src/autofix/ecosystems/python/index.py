"""Pass the user's pip and uv index settings into a sandbox that shows neither their files nor their variables."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from autofix.config.settings import Grants
from autofix.ecosystems.python.manifests import parse_ini, strings
from autofix.host import files, redact
from autofix.host.parsing import Table, parse_toml, table, tables

_PIP_KEYS = ("index-url", "extra-index-url", "find-links", "trusted-host", "cert", "no-index")
_UV_VARIABLES = {
    "UV_INDEX_URL": "index-url",
    "UV_DEFAULT_INDEX": "index-url",
    "UV_EXTRA_INDEX_URL": "extra-index-url",
    "UV_INDEX": "extra-index-url",
    "UV_FIND_LINKS": "find-links",
    "UV_INSECURE_HOST": "trusted-host",
    "UV_INDEX_STRATEGY": "index-strategy",
}
_PASSED_ON = ("UV_HTTP_TIMEOUT", "UV_PYTHON_DOWNLOADS", "UV_EXCLUDE_NEWER", "UV_OFFLINE", "GIT_ALLOW_PROTOCOL")

Values = dict[str, list[str]]


@dataclass
class IndexSettings:
    variables: dict[str, str]
    options: list[str]
    readable: list[str]
    """The sandbox must show these wheel folders and certificates."""


def user_index(grants: Grants, project: Table) -> IndexSettings:
    """Merge the user's index settings with the project's uv settings, dropping passwords that were not granted."""
    values: Values = {}
    for origin, found in _settings():
        granted = origin in grants.registry_env or any(origin == str(Path.home() / f) for f in grants.registry_files)
        values |= {key: [_without_ungranted_login(it, granted) for it in found[key]] for key in found if found[key]}
    own = _from_uv(project)
    values |= own | {"extra-index-url": own.get("extra-index-url", []) + values.get("extra-index-url", [])}
    local = {word: _local_path(word) for words in values.values() for word in words}
    present = {word for word, path in local.items() if path is None or Path(path).exists()}  # pip too skips the rest
    values = {key: [word for word in words if word in present] for key, words in values.items()}
    return IndexSettings(
        variables=_variables(values) | {name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        options=["--no-index"] if {"1", "true", "yes", "on"} & set(map(str.lower, values.get("no-index", []))) else [],
        readable=[_readable_folder(path) for word in present.difference(*own.values()) if (path := local[word])],
    )


def _variables(values: Values) -> dict[str, str]:
    def joined(key: str, separator: str = " ", named: bool = True) -> str:
        return separator.join(word if named else _address(word) for word in values.get(key, []))

    variables = {
        "UV_DEFAULT_INDEX": joined("index-url"),
        "UV_INDEX": joined("extra-index-url"),
        "UV_FIND_LINKS": joined("find-links", ","),
        "UV_INSECURE_HOST": joined("trusted-host"),
        "UV_INDEX_STRATEGY": joined("index-strategy"),
        "SSL_CERT_FILE": "" if "SSL_CERT_FILE" in os.environ else joined("cert"),
        # For a configured set-up command and pre-commit, which run pip.
        **{f"PIP_{key.upper().replace('-', '_')}": joined(key, named=False) for key in _PIP_KEYS},
    }
    return {name: value for name, value in variables.items() if value}


def _settings() -> Iterator[tuple[str, Values]]:
    """Yield each file or variable with the settings in it. Later ones win."""
    home, variable = Path.home(), os.environ.get
    config = Path(variable("XDG_CONFIG_HOME") or home / ".config")
    pip_files = ["/etc/xdg/pip/pip.conf", "/etc/pip.conf", home / ".pip/pip.conf"]
    pip_files += [home / "Library/Application Support/pip/pip.conf", config / "pip/pip.conf"]
    if variable("PIP_CONFIG_FILE") != os.devnull:
        for file in map(str, filter(None, [*pip_files, variable("PIP_CONFIG_FILE")])):
            content = parse_ini(files.read_start(Path(file)))
            yield file, _from_pip({**table(content, "global"), **table(content, "install")})
    for key in _PIP_KEYS:
        name = f"PIP_{key.upper().replace('-', '_')}"
        yield name, _from_pip({key: variable(name)})
    for file in map(str, filter(None, ["/etc/uv/uv.toml", config / "uv/uv.toml", variable("UV_CONFIG_FILE")])):
        yield file, _from_uv(parse_toml(files.read_start(Path(file))))
    for name, key in _UV_VARIABLES.items():
        yield name, {key: os.environ.get(name, "").replace(",", " ").split()}


def _from_pip(section: Table) -> Values:
    values = {key.replace("_", "-"): str(value).split() for key, value in section.items() if value}
    values = {key: values[key] for key in _PIP_KEYS if key in values}
    # pip looks on in the next index for a version that one lacks; uv by default does not.
    return values | ({"index-strategy": ["unsafe-first-match"]} if "extra-index-url" in values else {})


def _from_uv(settings: Table) -> Values:
    settings = {**settings, **table(settings, "pip")}
    keys = ("index-url", "extra-index-url", "find-links", "index-strategy")
    values = {key: strings(settings.get(key)) for key in keys}
    values["trusted-host"] = strings(settings.get("allow-insecure-host"))
    values["no-index"] = ["true"] if settings.get("no-index") else []
    for entry in tables(settings.get("index")):
        address = "=".join(strings(entry.get("name")) + strings(entry.get("url")))
        if entry.get("default"):
            values["index-url"] = [address]
        elif not entry.get("explicit"):
            values["extra-index-url"].append(address)
    return {key: words for key, words in values.items() if words}


def _without_ungranted_login(word: str, granted: bool) -> str:
    login = word.partition("://")[2].partition("/")[0].rpartition("@")[0]
    if not login:
        return word
    redact.register(login.rpartition(":")[2])
    return word if granted else word.replace(f"{login}@", "", 1)


def _address(word: str) -> str:
    """Strip the `name=` that uv allows before an index's address."""
    name, _, rest = word.partition("=")
    return rest if rest and "/" not in name else word


def _local_path(word: str) -> str | None:
    address = _address(word)
    return unquote(urlsplit(address).path) if address.startswith("file:") else address if address[:1] == "/" else None


def _readable_folder(path: str) -> str:
    """Return the folder that the sandbox must show. The pages of a `simple` index link to files beside it."""
    parent = Path(path).parent
    return str(parent) if Path(path).name == "simple" and not Path.home().is_relative_to(parent) else path
