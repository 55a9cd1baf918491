"""Tell from a failure that the sandbox is its likely cause, and which grant would mend it.

A change's own code writes these failures too, so a variable is offered only if the base names it.
"""

import os
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from autofix.config.grants import SET_BY_THE_SANDBOX, as_options, grant_command
from autofix.config.settings import Grants
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.runs import TestResult
from autofix.ecosystems import ECOSYSTEMS
from autofix.forges.credentials import TOKEN_VARIABLES
from autofix.host import files
from autofix.host.git import Git
from autofix.lab.context import LabContext

_MOST_FAILURES = 200
_MOST_OF_A_KIND = 4
_REFUSED = re.compile(
    r"(?i)connect.{0,200}(refused|denied|not permitted)|ECONNREFUSED|connect E(ACCES|PERM)|can't connect to"
)
_LOOPBACK_PORT = re.compile(
    r"""(?:localhost|127\.0\.0\.1|::1\]?|\[redacted\])(?::|['")]*,? port[ =]|['"], )([1-9]\d{1,4})\b"""
)
_DEFAULT_PORTS = {"mysql": 3306, "mariadb": 3306, "redis": 6379, "mongo": 27017, "amqp": 5672}
_UNIX_SOCKET = re.compile(r"\.s\.PGSQL\.\d+|mysqld?\.sock|docker\.sock")
OFFLINE = re.compile(
    r"name resolution|Name or service not known|nodename nor servname|ENOTFOUND|EAI_AGAIN|no such host"
    r"|[Nn]etwork is unreachable|UnknownHostException|dns error"
    r"|https://.{1,300} fetch failed|TypeError: fetch failed"  # Node's `fetch` hides the cause
)
_ABSENT = re.compile(r"(?i)no such file|ENOENT|not found|no module named|cannot (find|import|open)|does not exist")
_UNAUTHORIZED = re.compile(r"(?i)(\b|E|_)40[134]\b|unauthorized|forbidden|authenticat|in the package registry")
_LOGIN = re.compile(r"(?i)token|password|_auth|://[^/\s]+@")


@dataclass(frozen=True)
class GrantHints:
    grants: Grants
    remark: str = ""
    """This explains a need that no grant can meet."""

    def shares_a_grant_with(self, other: "GrantHints") -> bool:
        return not set(as_options(self.grants)).isdisjoint(as_options(other.grants))

    def hint(self, lab: LabContext) -> str:
        """Return the lines to add to a message, or an empty string."""
        lines = [self.remark] if self.remark else []
        if as_options(self.grants):
            lines += [
                "The sandbox is the likely cause. Only the user can open it for this repository, with:",
                f"  {grant_command(self.grants, lab.home, lab.source)}",
            ]
        return "".join(f"\n{line}" for line in lines)


def of_tests(lab: LabContext, results: Iterable[TestResult], problem: str | None = None) -> GrantHints:
    failures = list({result.failure.message: result.failure for result in results if result.failure}.values())
    gists = [problem or "", *(failure.message for failure in failures[:_MOST_FAILURES])]
    details = [problem or "", *(f"{failure.message}\n{failure.detail}" for failure in failures[:_MOST_FAILURES])]
    ports = (port for text in details for port in _ports(text)) if lab.inputs.sandbox.name != "none" else ()
    grants = _still_missing(lab, ports=ports, **_files_and_variables(lab, "\n".join(gists)))
    return GrantHints(grants, _remark("\n".join(gists)) if lab.inputs.sandbox.name != "none" else "")


def for_submodule(lab: LabContext, text: str) -> str:
    """Say how to get the submodule that a failure names, if the user's checkout lacks one."""
    empty = next((path for path in lab.missing_submodules if path in text), None)
    return f"Your checkout lacks the submodule {empty}. Run `git submodule update --init --recursive`." if empty else ""


def explained(lab: LabContext, fault: EnvironmentFault) -> EnvironmentFault:
    """Add to the message of a failed set-up the grant that it seems to lack."""
    if fault.reason_code != "setup_failed":
        return fault
    logins = _logins(lab) if _UNAUTHORIZED.search(fault.message) else {}
    hints = GrantHints(_still_missing(lab, **(logins or _files_and_variables(lab, fault.message))))
    return EnvironmentFault(fault.reason_code, fault.message + hints.hint(lab))


def _still_missing(lab: LabContext, **kinds: Iterable[object]) -> Grants:
    held = lab.settings.grants
    new = {
        kind: [it for it in dict.fromkeys(values) if it not in getattr(held, kind)] for kind, values in kinds.items()
    }
    return Grants.model_validate({kind: values[:_MOST_OF_A_KIND] for kind, values in new.items()})


def _ports(text: str) -> list[int]:
    refusals = "\n".join(line for line in text.splitlines() if _REFUSED.search(line[:1000]))
    if not refusals or _UNIX_SOCKET.search(refusals):
        return []
    named = [int(port) for port in _LOOPBACK_PORT.findall(refusals) or _LOOPBACK_PORT.findall(text)]
    usual = [port for service, port in _DEFAULT_PORTS.items() if service in refusals.lower()]
    return [port for port in named or usual if port <= 65535]


def _remark(text: str) -> str:
    if _UNIX_SOCKET.search(text):
        return "The sandbox hides this machine's Unix sockets. Have the tests use 127.0.0.1, and grant that port."
    if OFFLINE.search(text):
        return "Tests have no network in the sandbox, which is the likely cause. No grant opens it."
    return ""


def _files_and_variables(lab: LabContext, text: str) -> dict[str, list[str]]:
    words = dict.fromkeys(re.findall(r"\b[A-Z][A-Z0-9_]{2,}\b", text))
    names = [name for name in words if name not in (*SET_BY_THE_SANDBOX, *TOKEN_VARIABLES, "LANG")]
    absences = [line for line in text.splitlines() if _ABSENT.search(line)]
    ignored = _ignored_files(lab, absences) if names or absences else []
    defined = {path: _defined_in(lab, path) for path in ignored if posixpath.basename(path).startswith(".env")}
    known = [name for name in names if name in os.environ or any(name in found for found in defined.values())]
    wanted = [name for name in known if lab.store.mentioning(lab.base.id, [name])]
    unset = {name for name in wanted if name not in os.environ}
    dotenvs = sorted((path for path in defined if unset & defined[path]), key=lambda path: "test" not in path)
    return {
        "files": [*(path for path in ignored if _is_named(path, absences)), *dotenvs[:1]],
        "env": [name for name in wanted if name in os.environ],
    }


def _ignored_files(lab: LabContext, absences: list[str]) -> list[str]:
    """List the user's ignored files that lie beside tracked ones, or at a path that a failure calls absent."""
    if not (checkout := lab.inputs.checkout):
        return []
    folders = {posixpath.dirname(path) for path in lab.base.entries}
    beside = (posixpath.join(it, path.name) for it in sorted(folders) for path in (checkout / it).glob("*"))
    paths = [word for line in absences for word in re.findall(r"[\w.@-]{1,60}(?:/[\w.@-]{1,60})+", line[:1000])]
    said = (posixpath.normpath(posixpath.join(folder, path)) for path in paths for folder in (".", lab.project.root))
    untracked = (path for path in dict.fromkeys((*beside, *said)) if path not in lab.base)
    found = [path for path in untracked if not {"..", ".git"} & set(path.split("/")) and (checkout / path).is_file()]
    if not found or not (checkout / ".git").exists():
        return found
    names = os.fsencode("".join(f"./{path}\0" for path in found))
    # It refuses literal pathspecs, and takes every path literally anyway.
    done = Git(checkout).having(GIT_LITERAL_PATHSPECS="0").attempt("check-ignore", "-z", "--stdin", stdin=names)
    return [path.removeprefix("./") for path in os.fsdecode(done.stdout).split("\0")[:-1]]


def _is_named(path: str, lines: list[str]) -> bool:
    """Tell whether a line names the file, or quotes it as a module without its suffix."""
    name = posixpath.basename(path)
    stem, suffix = posixpath.splitext(name)
    module = rf"""|['"/.]{re.escape(stem)}['"]""" if suffix in (".py", ".js", ".cjs", ".mjs", ".ts", ".json") else ""
    return any(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w){module}", line) for line in lines)


def _defined_in(lab: LabContext, path: str) -> set[str]:
    assert lab.inputs.checkout
    return set(re.findall(r"(?m)^[ \t]*(?:export +)?(\w+) *=", files.read_start(lab.inputs.checkout / path)))


def _logins(lab: LabContext) -> dict[str, list[str]]:
    """Find where the user keeps credentials that this kind of project's package manager would read."""
    ecosystem = ECOSYSTEMS[lab.project.name]
    homes = {name: files.read_start(Path.home() / name) for name in ecosystem.login_files}
    own = [lab.base.text(path) for path in lab.base.entries if posixpath.basename(path) in (".npmrc", ".yarnrc.yml")]
    named = re.findall(r"\$\{(?:env\.)?(\w+)", "\n".join([*own, *homes.values()]))
    named += [name for name in sorted(os.environ) if re.match(ecosystem.login_variables, f"{name}={os.environ[name]}")]
    logins = {
        "registry_env": [name for name in named if name in os.environ],
        "registry_files": [name for name, text in homes.items() if _LOGIN.search(text)],
    }
    return logins if any(logins.values()) else {}
