"""Store the agent's conversation, one JSON line for each message, before anything acts on that message."""

import json
from pathlib import Path
from typing import Literal

from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter

from autofix.contracts.errors import EnvironmentFault
from autofix.host.redact import without_secrets

FORMAT = 1
Mode = Literal["tools", "guided"]


class Transcript:
    def __init__(self, memory: Path, task_id: str) -> None:
        self.path = memory / "transcript.jsonl"
        self.conversation: list[ModelMessage] = []
        """These are the messages of the tool loop. Guided questions stand alone, and are left out."""
        self.task_start: int | None = None
        """This is the index at which the current task began, or None if it has not."""
        self.guided = False
        self._task_id = task_id
        memory.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        self._load()

    def add(self, message: ModelMessage, mode: Mode = "tools") -> None:
        [data] = ModelMessagesTypeAdapter.dump_python([message], mode="json", exclude_none=True)
        line = json.dumps({"format": FORMAT, "taskId": self._task_id, "mode": mode, "message": data})
        with self.path.open("a") as stream:
            stream.write(f"{without_secrets(line)}\n")
        self._take(message, mode, self._task_id)

    def _load(self) -> None:
        with self.path.open("r+b") as stream:
            content = stream.read()
            stream.truncate(content.rfind(b"\n") + 1)  # a kill may have torn the last line
        for number, line in enumerate(content.split(b"\n")[:-1], 1):
            try:
                entry = json.loads(line)
                [message] = ModelMessagesTypeAdapter.validate_python([entry["message"]])
                self._take(message, entry["mode"], entry["taskId"])
            except (ValueError, KeyError, TypeError):
                raise EnvironmentFault(
                    "transcript_damaged",
                    f"Line {number} of {self.path} is damaged. Remove that file and resume: the agent starts afresh.",
                ) from None

    def _take(self, message: ModelMessage, mode: Mode, task_id: str) -> None:
        self.guided = mode == "guided"
        if not self.guided:
            if task_id == self._task_id and self.task_start is None:
                self.task_start = len(self.conversation)
            self.conversation.append(message)
