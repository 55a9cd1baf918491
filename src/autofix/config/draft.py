"""Edit `.autofix.yml` and keep its comments."""

from collections.abc import Sequence
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from autofix.config.load import PROJECT_FILE, SIZE_LIMIT, open_for_editing, parse
from autofix.config.settings import ProjectConfig
from autofix.host import files


class ConfigDraft:
    def __init__(self, content: bytes) -> None:
        self.config = parse(ProjectConfig, content, PROJECT_FILE)
        self.content = content

    @classmethod
    def read(cls, file: Path) -> "ConfigDraft":
        return cls(files.read_limited(file, SIZE_LIMIT, "a configuration") if file.exists() else b"")

    def having(self, keys: Sequence[str], value: str | Sequence[str]) -> "ConfigDraft":
        document, text = open_for_editing(self.content, PROJECT_FILE)
        section = document
        if not document:
            document["version"] = 1
        for key in keys[:-1]:
            section[key] = section.get(key) or CommentedMap()
            section = section[key]
        section[keys[-1]] = value if isinstance(value, str) else _on_one_line(value)
        YAML().dump(document, text)
        return ConfigDraft(text.getvalue().encode())


def _on_one_line(words: Sequence[str]) -> CommentedSeq:
    listed = CommentedSeq(words)
    listed.fa.set_flow_style()
    return listed
