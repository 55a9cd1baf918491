"""What a person is shown when they are asked to approve a change."""

from autofix.contracts.model import Model

_SEPARATOR = f"\n\n{'=' * 72}\n"


class ApprovalParts(Model):
    patch: str
    description: str
    effects: str = ""
    """This says what autofix will do once it has the approval."""

    @property
    def text(self) -> str:
        return self.patch + self.text_after_patch

    @property
    def text_after_patch(self) -> str:
        return _SEPARATOR + self.description + (_SEPARATOR + self.effects if self.effects else "")
