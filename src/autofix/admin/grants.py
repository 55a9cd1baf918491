"""Grant one repository's tests access to files, variables and ports, and revoke it again."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from autofix.config.grants import SET_BY_THE_SANDBOX, as_options
from autofix.config.load import editing_user_config, load_user_config
from autofix.config.settings import Grants, same_source
from autofix.contracts.errors import InputError
from autofix.contracts.sources import SourceKind
from autofix.forges.credentials import TOKEN_VARIABLES
from autofix.host.git import Git
from autofix.host.home import Home
from autofix.sources.base import Source


def resolve(typed: Mapping[str, Sequence[Any]], source: Source) -> Grants:
    """Return the grants that the user typed, by kind, with paths resolved and names checked."""
    readers: dict[str, Callable[[Any], object]] = {"files": lambda name: _in_checkout(name, source), "ports": int}
    readers |= {"env": _variable, "registry_env": _variable, "registry_files": _in_home}
    return Grants.model_validate({kind: tuple(map(readers[kind], values)) for kind, values in typed.items()})


def granted(home: Home, source: Source) -> Grants:
    return load_user_config(home.config_file).grants_for(source.location)


def grant(home: Home, source: Source, new: Grants) -> None:
    _check(new, source)
    with editing_user_config(home) as document:
        current = granted(home, source)
        by_source = document["grants"] = document.get("grants") or {}
        key = next((key for key in by_source if same_source(key, source.location)), source.location)
        entry = by_source[key] = by_source.get(key) or {}
        for kind, values in new:
            if added := [value for value in dict.fromkeys(values) if value not in getattr(current, kind)]:
                entry[kind] = entry.get(kind) or []
                entry[kind].extend(added)


def revoke(home: Home, source: Source, request: Grants | None) -> None:
    """Remove the requested grants from the user's config, or all of this source's if the request is None."""
    with editing_user_config(home) as document:
        current = granted(home, source)
        revoked = request or current
        if unknown := [option for option in as_options(revoked) if option not in as_options(current)]:
            message = f"{' '.join(unknown[0])} is not granted to {source.location}. `autofix config` shows what is."
            raise InputError("not_granted", message)
        by_source = document.get("grants") or {}
        for key in [key for key in by_source if same_source(key, source.location)]:
            entry = by_source[key] or {}
            for kind, values in Grants.model_validate({kind: entry[kind] or () for kind in entry}):
                if kept := [value for value in values if value not in getattr(revoked, kind)]:
                    entry[kind][:] = kept
                else:
                    entry.pop(kind, None)
            if not entry:
                del by_source[key]


def _check(grants: Grants, source: Source) -> None:
    for name in grants.files:
        assert source.checkout
        if not (source.checkout / name).is_file():
            raise InputError("bad_grant", f"{source.checkout / name} is not a file. Name each file that tests need.")
        if source.kind is SourceKind.LOCAL_GIT and Git(source.checkout).records("ls-files", "-z", "--", name):
            raise InputError("bad_grant", f"{name} is tracked, so every copy has it. Grant only what git leaves out.")
    for name in grants.registry_files:
        if not (Path.home() / name).is_file():
            raise InputError("bad_grant", f"{Path.home() / name} is not a file. Name the one that holds the login.")
    for name in (*grants.env, *grants.registry_env):
        if name in SET_BY_THE_SANDBOX:
            raise InputError("bad_grant", f"The sandbox has its own {name}. Grant just what the tests need.")
    for name in grants.env:
        if name in TOKEN_VARIABLES:
            remedy = f"If only a package download needs it, use --registry-env {name}."
            raise InputError("bad_grant", f"{name} gives access to your forge, which no test gets. {remedy}")


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):  # it may hold a secret, so it is not repeated
        message = "Give a variable's name alone, such as DATABASE_URL. Its value comes from your environment."
        raise InputError("bad_grant", message)
    return name


def _in_checkout(name: str, source: Source) -> str:
    """Return the file's path in the checkout. The name is tried from its top, then from the current folder."""
    if not source.checkout:
        raise InputError("bad_grant", f"{source.location} has no checkout to take a file from. Work in a clone of it.")
    from_top, from_here = (_located(folder, name) for folder in (source.checkout, Path.cwd()))
    path = from_here if from_here.exists() and not from_top.exists() else from_top
    if not path.is_relative_to(source.checkout) or ".git" in path.relative_to(source.checkout).parts:
        remedy = "Copy it there, or for a registry's login use --registry-file."
        raise InputError("bad_grant", f"{name} is not among the files of {source.checkout}. {remedy}")
    return path.relative_to(source.checkout).as_posix()


def _in_home(name: str) -> str:
    path = Path(os.path.normpath(Path.home() / Path(name).expanduser()))
    if not path.is_relative_to(Path.home()):
        remedy = "A project's own ignored file is granted with --file."
        raise InputError("bad_grant", f"{name} is not in your home folder. {remedy}")
    return path.relative_to(Path.home()).as_posix()


def _located(folder: Path, name: str) -> Path:
    """Return the absolute path with its folders resolved, but not the file itself, which may be a link."""
    path = Path(os.path.normpath(folder / Path(name).expanduser()))
    return path.parent.resolve() / path.name
