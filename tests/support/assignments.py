"""An assignment for an agent, in the real sandbox, without a job around it."""

import os
import sys
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from autofix.agents.base import Assignment
from autofix.config.settings import Limits
from autofix.contracts.tasks import Task, Usage
from autofix.host.git import Git
from autofix.host.sandbox import SANDBOXES, choose_sandbox
from autofix.host.sandbox.base import Access, Confinement


@dataclass
class Desk:
    """A workspace, and all that the agents who worked in it have reported."""

    folder: Path
    activity: list = field(default_factory=list)
    usage: list = field(default_factory=list)

    @property
    def workspace(self):
        return self.folder / "workspace"

    def __post_init__(self):
        self.workspace.mkdir(parents=True, exist_ok=True)
        Git(self.workspace).raw("init", "--quiet")

    def having(self, files):
        for name, content in files.items():
            (self.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (self.workspace / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def assign(self, kind="repair", *, task_id="t1", issue="It is wrong.", feedback=None, seconds=300, **limits):
        task = Task(
            job_id="j1",
            task_id=task_id,
            handoff_nonce=f"nonce-{task_id}",
            kind=kind,
            worktree_path=str(self.workspace),
            expected_result_file=str(self.folder / f"{task_id}.result.json"),
            deadline_at=datetime.now(UTC) + timedelta(seconds=seconds),
            instructions=f"Task {task_id}: {kind}.\n{issue}\n{feedback or ''}",
            feedback=feedback,
        )
        task_file = self.folder / f"{task_id}.json"
        task_file.write_text(task.model_dump_json())
        sandbox = SANDBOXES[choose_sandbox("auto").sandbox]
        python = (Path(sys.prefix), Path(sys.base_prefix))
        path = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE": "1"}
        anywhere = Access(reads_everywhere=True, network=True, writable=(self.folder,))
        return Assignment(
            task=task,
            task_file=task_file,
            issue=issue,
            project_root=self.workspace,
            test_command=(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"),
            commands=Confinement(
                sandbox,
                Access(writable=(self.workspace,), readable=python),
                path | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            ),
            program=Confinement(sandbox, anywhere, dict(os.environ)),
            memory=self.folder / "memory",
            limits=Limits(**limits),
            spent=sum(self.usage, Usage()),
            on_activity=self.activity.append,
            on_usage=self.usage.append,
        )
