"""Set up Codex's own sandbox for commands, which cannot start inside every other sandbox."""

import json
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from autofix.agents.confinement import home
from autofix.agents.programs.agent_run import AgentRun
from autofix.host.sandbox.base import Access
from autofix.host.sandbox.layout import Layout, Mode, lay_out, on_linux
from autofix.host.sandbox.unconfined import Unconfined

_PROBE_SECONDS = 60
_RIGHTS = {Mode.HIDDEN: "none", Mode.READ: "read", Mode.WRITE: "write"}
# What Codex's ":minimal" shows on Linux. Without it, links such as /bin are missing.
_MINIMAL = ("/bin", "/sbin", "/usr", "/etc", "/lib", "/lib64", "/nix/store", "/run/current-system/sw")


def confine(run: AgentRun) -> str | None:
    """Use both sandboxes if they nest, else Codex's own, else ours. Return what the proof should say of it."""
    workspace, ours = run.assignment.workspace, run.confinement
    rules = ",".join(f'{_quoted(path)}="{right}"' for path, right in file_rules(_access_of_commands(run)).items())
    own = _settings(default_permissions='"autofix"', **{"permissions.autofix.filesystem": f"{{{rules}}}"})
    probe = [run.argv[0], "sandbox", *own, "--", "/bin/sh", "-c", "test -w ."]
    # An untrusted project's hooks, MCP servers and settings stay off, whatever the user has trusted above it.
    distrust = f'{{{_quoted(workspace)}={{trust_level="untrusted"}}}}'
    run.argv += _settings(approval_policy='"never"', projects=distrust)
    # A login shell would reset PATH, and this home folder has no profile that puts the user's tools back.
    run.argv += _settings(allow_login_shell="false", **{"features.shell_snapshot": "false"})
    if ours.run(probe, cwd=workspace, timeout=_PROBE_SECONDS).ok:
        run.argv += own
        return None
    outside = replace(ours, sandbox=Unconfined())
    if outside.run(probe, cwd=workspace, timeout=_PROBE_SECONDS).ok:
        run.argv += own
        run.confinement = outside
        return f"in its own sandbox, which does not nest in {ours.sandbox.name}"
    run.argv += _settings(sandbox_mode='"danger-full-access"')
    return "without its own sandbox, which does not work here"


def refused_links(workspace: Path) -> list[str]:
    """Name the links that keep Codex's sandbox from starting. Left in place, they let a repository switch it off."""
    return [name for name in (".codex", ".agents", ".aws") if (workspace / name).is_symlink()]


def _settings(**values: str) -> list[str]:
    return [word for key, value in values.items() for word in ("--config", f"{key}={value}")]


def _access_of_commands(run: AgentRun) -> Access:
    """Return Codex's access, without the right to write its state or the home folder that we made for it.

    Codex may run outside any sandbox, and obeys the files there. It also refuses a writable folder where .codex is a
    link.
    """
    access, own_home = run.confinement.access, Path(run.confinement.variables["HOME"])
    kept = {*home.locate(run.program.state).values(), *({own_home} - {Path.home()})}
    kept |= {folder for folder in access.writable if (folder / ".codex").is_symlink()}
    writable = (*(path for path in access.writable if path not in kept), run.assignment.workspace, run.results)
    return replace(access, writable=writable, readable=(*access.readable, *kept))


def file_rules(access: Access) -> dict[str, str]:
    """Put our access in Codex's terms, so that its sandbox hides what ours would."""
    if sys.platform == "linux":
        layout = on_linux(access)
        base, rules = ":minimal", _without_reads_in_hidden(layout.rules | _linked_names(access, layout))
    else:
        base, rules = ":root", lay_out(replace(access, reads_everywhere=False), system=["/"]).rules
    return {base: "read"} | {str(path): _RIGHTS[mode] for path, mode in rules.items() if path != Path("/")}


def _linked_names(access: Access, layout: Layout) -> dict[Path, Mode]:
    """Find the readable paths that lead through a link in a hidden folder, where Codex would not show the link."""
    closed = [path for path, mode in layout.rules.items() if mode is Mode.HIDDEN]
    return {
        path: Mode.READ
        for path in access.readable
        if any(map(path.is_relative_to, access.hidden))
        and any(link in layout.links and layout.mode_of(link) is Mode.HIDDEN for link in (path, *path.parents))
        and layout.mode_of(path) is Mode.HIDDEN
        and path.exists()
        and layout.mode_of(path.resolve()) is Mode.READ
        and not any(inner.is_relative_to(path.resolve()) for inner in closed)  # the second name would show it
    }


def _without_reads_in_hidden(wanted: dict[Path, Mode]) -> dict[Path, Mode]:
    """Hide a folder that holds something readable by listing all that is around it instead.

    On Linux, Codex ignores a "read" inside a "none", and refuses a "none" inside another. A folder that cannot be
    left out of the list keeps its "none", and what should be readable in it stays hidden.
    """
    rules = dict(wanted)
    for hidden in [path for path, mode in wanted.items() if mode is Mode.HIDDEN]:
        holds_readable = any(mode is Mode.READ and hidden in path.parents for path, mode in wanted.items())
        only_read = all(rules.get(folder, Mode.READ) is Mode.READ for folder in hidden.parents)
        if holds_readable and only_read and not any(map(hidden.is_relative_to, _MINIMAL)):
            for folder in reversed(hidden.parents):
                if rules.pop(folder, None) is Mode.READ:
                    with suppress(PermissionError):
                        rules = {path: Mode.READ for path in folder.iterdir() if not path.is_symlink()} | rules
            del rules[hidden]
    kept: dict[Path, Mode] = {}
    for path, mode in sorted(rules.items()):
        around = next((kept[folder] for folder in path.parents if folder in kept), None)
        if mode is Mode.WRITE or around is not Mode.HIDDEN:
            kept[path] = mode
    return kept


def _quoted(path: object) -> str:
    return json.dumps(str(path), ensure_ascii=False)  # a TOML string too
