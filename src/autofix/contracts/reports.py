"""The bug report that a job starts from."""

from autofix.contracts.model import Model


class BugReport(Model):
    text: str
    url: str | None = None
    attachments: tuple[str, ...] = ()
    """These name files in the job's `attachments` folder."""

    @property
    def title(self) -> str:
        lines = (" ".join(line.strip().lstrip("#").split()) for line in self.text.splitlines())
        return next((line for line in lines if line), "")[:200]
