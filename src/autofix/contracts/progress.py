"""How work in progress reaches whoever is watching."""

from autofix.contracts.gates import GateResult


class Progress:
    """Shows nothing. A face overrides what it can show; calls come from several threads."""

    attended = False
    """Whether a person is there to answer `confirm`."""

    def confirm(self, question: str) -> bool:
        return False

    def say(self, message: str) -> None:
        """Something that stays on the screen."""

    def began(self, work: str) -> None:
        """Several pieces of work may run at once."""

    def expects(self, work: str, seconds: float) -> None:
        """How long the work should take in all."""

    def doing(self, work: str, activity: str) -> None: ...

    def ended(self, work: str) -> None: ...

    def judged(self, gate: GateResult) -> None: ...
