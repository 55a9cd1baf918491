"""Tell a difference from noise, with few cases."""

import math
from collections.abc import Sequence
from statistics import NormalDist

from autofix.contracts.learning import Comparison, Trial, TrialOutcome

SIGNIFICANCE = 0.05
FEWEST_WINS = math.ceil(-math.log2(SIGNIFICANCE))


def wilson(solved: int, judged: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)
    middle = (solved + z * z / 2) / (judged + z * z)
    reach = z * math.sqrt(solved * (judged - solved) / judged + z * z / 4) / (judged + z * z)
    return round(abs(middle - reach), 4), round(middle + reach, 4)


def sign_test(wins: int, losses: int) -> float:
    """Return the p-value of the exact, one-sided sign test."""
    tosses = wins + losses
    return sum(math.comb(tosses, heads) for heads in range(wins, tosses + 1)) / (1 << tosses)


def compared(before: Sequence[Trial], after: Sequence[Trial]) -> Comparison:
    """Compare two sets of trials on the cases that were judged in both."""
    old, new = (
        {each.case: each.outcome is TrialOutcome.SOLVED for each in side if each.outcome is not TrialOutcome.NOT_JUDGED}
        for side in (before, after)
    )
    pairs = [(old[case], new[case]) for case in old if case in new]
    wins, losses, both = (pairs.count(pair) for pair in ((False, True), (True, False), (True, True)))
    return Comparison(
        cases=len(pairs),
        solved_before=both + losses,
        solved_after=both + wins,
        wins=wins,
        losses=losses,
        p_value=sign_test(wins, losses),
    )
