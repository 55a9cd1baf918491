"""Codex has a sandbox of its own for commands, which cannot start inside every other."""

import json
from dataclasses import replace

from autofix.agents.programs.agent_run import AgentRun
from autofix.host.sandbox.base import Access
from autofix.host.sandbox.unconfined import Unconfined

_PROBE_SECONDS = 60


def confine(shift: AgentRun) -> str | None:
    """Use both sandboxes if they nest, else Codex's own, else ours. Returns what the proof should say of it."""
    workspace, ours = shift.assignment.workspace, shift.confinement
    writable = (*ours.access.writable, workspace, shift.results)
    own = _settings(
        default_permissions='"autofix"',
        **{"permissions.autofix.filesystem": _file_rules(replace(ours.access, writable=writable))},
    )
    probe = [shift.argv[0], "sandbox", *own, "--", "/bin/sh", "-c", "test -w ."]
    # An untrusted project's hooks, MCP servers and settings stay off, whatever the user has trusted above it.
    distrust = f'{{{_quoted(workspace)}={{trust_level="untrusted"}}}}'
    shift.argv += _settings(approval_policy='"never"', projects=distrust)
    if ours.run(probe, cwd=workspace, timeout=_PROBE_SECONDS).ok:
        shift.argv += own
        return None
    outside = replace(ours, sandbox=Unconfined())
    if outside.run(probe, cwd=workspace, timeout=_PROBE_SECONDS).ok:
        shift.argv += own
        shift.confinement = outside
        return f"in its own sandbox, which does not nest in {ours.sandbox.name}"
    shift.argv += _settings(sandbox_mode='"danger-full-access"')
    return "without its own sandbox, which does not work here"


def _settings(**values: str) -> list[str]:
    return [word for key, value in values.items() for word in ("--config", f"{key}={value}")]


def _file_rules(access: Access) -> str:
    """Our access in Codex's terms, so that its sandbox hides what ours would."""
    rules = {":root": "read", ":tmpdir": "write"}
    for paths, right in ((access.hidden, "none"), (access.readable, "read"), (access.writable, "write")):
        rules |= {str(path.resolve()): right for path in paths if path.exists()}  # it refuses a path with a link
    return "{" + ",".join(f'{_quoted(path)}="{right}"' for path, right in rules.items()) + "}"


def _quoted(path: object) -> str:
    return json.dumps(str(path), ensure_ascii=False)  # a TOML string too
