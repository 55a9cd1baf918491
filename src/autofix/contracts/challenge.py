"""What a challenger's tests did without the fix and with it."""

from enum import StrEnum

from autofix.contracts.model import Model


class ChallengeOutcome(StrEnum):
    STILL_BROKEN = "still_broken"  # it fails without the fix and with it
    NEWLY_BROKEN = "newly_broken"  # it passes without the fix, and fails with it
    NO_LONGER_RUNS = "no_longer_runs"  # it failed on an earlier fix, and neither passes nor fails for good on this one
    MENDED = "mended"  # it failed on an earlier fix, and passes on this one
    HOLDS = "holds"
    DOES_NOT_RUN = "does_not_run"  # it cannot load, is skipped, or fails only now and then

    @property
    def words(self) -> str:
        return "caught and mended" if self is ChallengeOutcome.MENDED else self.replace("_", " ")


class ObservedTest(Model):
    """One test, with what it did without the fix and with it. Each is a failure's message, or a word."""

    id: str
    statement: str
    """The code at which it failed. It is empty if it never did, or if the runner does not say."""
    before: str
    earlier_fix: str = ""
    """How it failed on the fix that was challenged, if that has been mended since."""
    now: str

    @property
    def results(self) -> dict[str, str]:
        named = {"Before": self.before, "Earlier fix": self.earlier_fix, "Now": self.now}
        return {name: text for name, text in named.items() if text}


class ChallengeTest(ObservedTest):
    file: str
    outcome: ChallengeOutcome

    @property
    def is_finding(self) -> bool:
        return self.outcome in (
            ChallengeOutcome.STILL_BROKEN,
            ChallengeOutcome.NEWLY_BROKEN,
            ChallengeOutcome.NO_LONGER_RUNS,
        )


class ChallengeEvidence(Model):
    tests: tuple[ChallengeTest, ...]
    tree: str
    """The judged tree, with the files added in which a test fails."""
    findings_patch: str = ""
    """The patch that adds those files."""
    mending_patch: str = ""
    """How the project's code changed since a test first caught a fault that is now mended."""
    dispute: str = ""
    """Why the fixer holds that the failing tests ask for the wrong thing."""

    @property
    def findings(self) -> list[ChallengeTest]:
        return [test for test in self.tests if test.is_finding]

    @property
    def examples(self) -> list[ChallengeTest]:
        """Return the tests that caught something, with one row of parameters standing for all of a test's."""
        caught = [*self.findings, *self.having(ChallengeOutcome.MENDED)]
        return list({(test.file, test.statement or test.id, test.outcome): test for test in caught}.values())

    def having(self, outcome: str) -> list[ChallengeTest]:
        return [test for test in self.tests if test.outcome == outcome]
