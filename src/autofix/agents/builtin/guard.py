"""Ask the user's guard command before each tool call. It answers allow, deny or ask."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from autofix.agents.base import Assignment
from autofix.agents.builtin import extensions
from autofix.agents.builtin.workspace import ToolError
from autofix.contracts.errors import EnvironmentFault
from autofix.host.redact import redact
from autofix.host.text import telling_lines, visible

GUARD_SECONDS = 300


@dataclass(frozen=True)
class Guard:
    argv: tuple[str, ...] | None
    assignment: Assignment

    def check(self, tool: str, arguments: Mapping[str, object]) -> None:
        """Raise ToolError unless the call may go ahead."""
        if self.argv is None:
            return
        decision, reason = self._consult(self.argv, tool, arguments)
        if decision == "deny":
            self._refuse(f"The user's guard denied this call. {reason}")
        if decision == "ask":
            question = visible(redact(f"{reason}\nAllow {tool} {json.dumps(arguments)}?".strip()))
            if self.assignment.confirm is None:
                self._refuse(f"This call needs the user's consent, and nobody is there to give it. {reason}")
            elif not self.assignment.confirm(question):
                self._refuse("The user declined this call.")

    def _consult(self, argv: tuple[str, ...], tool: str, arguments: Mapping[str, object]) -> tuple[str, str]:
        task = self.assignment.task
        call = {"tool": tool, "arguments": arguments, "kind": task.kind, "worktreePath": task.worktree_path}
        confined = extensions.confinement(self.assignment)
        seconds = min(GUARD_SECONDS, max(self.assignment.seconds_left, 1))
        done = confined.run(argv, cwd=extensions.FOLDER, timeout=seconds, stdin=json.dumps(call).encode())
        decision, *reason = done.stdout.decode(errors="replace").split() or [""]
        if not done.ok or decision not in ("allow", "deny", "ask"):
            said = "It timed out." if done.timed_out else telling_lines(redact(done.output))
            problem = f"The tool guard gave no decision, so {tool} was not run."
            remedy = "It must print allow, deny or ask, and exit 0."
            raise EnvironmentFault("guard_failed", f"{problem} {remedy}\n{said}".strip())
        return decision, " ".join(reason)

    def _refuse(self, message: str) -> None:
        self.assignment.on_activity(visible(redact(message.strip()))[:200])
        raise ToolError(message.strip())
