"""Export the JSON Schemas of what autofix reads and prints: python -m autofix.cli.schemas FOLDER."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from autofix.config.settings import ProjectConfig, UserConfig
from autofix.contracts.actions import Action, Status, Verification
from autofix.contracts.learning import Evaluation, Evolution, Instructions
from autofix.contracts.publishing import CredentialStatus, JobCi, PublishCheck
from autofix.contracts.tasks import Task, TaskResult
from autofix.report.statement import Statement

MODELS: dict[str, Any] = {
    "action": Action,
    "status": Status,
    "verification": Verification,
    "publish-check": PublishCheck,
    "ci": JobCi,
    "credential-status": CredentialStatus,
    "eval": Evaluation,
    "evolve": Evolution,
    "instructions": Instructions,
    "task": Task,
    "result": TaskResult,
    "proof": Statement,
    "project-config": ProjectConfig,
    "user-config": UserConfig,
}


def schemas() -> dict[str, str]:
    return {
        f"{name}.json": json.dumps(TypeAdapter(model).json_schema(), indent=2) + "\n" for name, model in MODELS.items()
    }


if __name__ == "__main__":
    for name, text in schemas().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
