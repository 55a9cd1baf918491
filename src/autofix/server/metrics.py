"""Write the server's metrics in Prometheus's text format."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from autofix.contracts.actions import JobState
from autofix.contracts.gates import Verdict
from autofix.server.job_status import JobSummary

CONTENT_TYPE = "text/plain; version=0.0.4"


def exposition(summaries: Sequence[JobSummary], webhooks: Mapping[tuple[str, str], int]) -> str:
    states = Counter(str(summary.state) for summary in summaries)
    verdicts = Counter(summary.verdict for summary in summaries)
    by_state = {f'{{state="{state}"}}': states[state] for state in ("queued", *JobState)}
    by_verdict = {f'{{verdict="{verdict}"}}': verdicts[verdict] for verdict in Verdict}
    by_result = {f'{{forge="{forge}",result="{result}"}}': count for (forge, result), count in webhooks.items()}
    families: list[tuple[str, str, Mapping[str, float]]] = [
        ("jobs", "Jobs by state.", by_state),
        ("verdicts", "Jobs by verdict.", by_verdict),
        ("approvals_waiting", "Jobs awaiting approval.", {"": sum(job.needs_approval for job in summaries)}),
        ("pull_requests", "Jobs with a pull request.", {"": sum(bool(job.pull_request_url) for job in summaries)}),
        ("cost_dollars", "Cost that agents reported.", {"": sum(job.cost_usd or 0 for job in summaries)}),
        ("webhooks_total", "Webhooks since the server started.", by_result),
    ]
    return "".join(line for family in families for line in _family(*family))


def _family(name: str, meaning: str, samples: Mapping[str, float]) -> Iterator[str]:
    yield f"# HELP autofix_{name} {meaning}\n"
    yield f"# TYPE autofix_{name} {'counter' if name.endswith('_total') else 'gauge'}\n"
    yield from (f"autofix_{name}{labels} {value}\n" for labels, value in samples.items())
