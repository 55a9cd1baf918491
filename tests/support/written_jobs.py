"""Jobs whose records are written directly, as if their agents and gates had run. Their source has no forge."""

from autofix.config.settings import Settings
from autofix.contracts.actions import ApprovalParts
from autofix.contracts.errors import Exit
from autofix.contracts.publishing import PUBLISH_GATE
from autofix.contracts.reports import BugReport
from autofix.contracts.sources import Delivery
from autofix.flows import fix, publishing
from autofix.forges import bodies
from autofix.forges.urls import repository_at
from autofix.host.sandbox import choose_sandbox
from autofix.jobs import events as ev
from autofix.jobs.catalog import new_job
from autofix.jobs.spec import Attempt, JobSpec
from autofix.report.job_view import DELIVERY_NOTE, OFFERED, REPORT, STORE, JobView, fingerprint
from autofix.report.markdown import pull_request_proof
from autofix.report.page import page
from autofix.sources.local_git import LocalGit
from tests.support.report_data import PATCH, gate, report_data
from tests.support.repos import Repo

CHALLENGED = gate("challenge", message="A second agent found nothing")
REVIEWED = gate("integrity", "review", "The change edits the old test test_mean")


class WrittenJobs:
    def __init__(self, home, folder):
        self._home, self._isolation = home, choose_sandbox("auto")
        self._source = LocalGit(str(Repo(folder, {"stats.py": ""}).path), home)

    def offered(self, title, *gates, words="It divided by zero."):
        """Return a delivered job that waits for the approval to publish."""
        with new_job(self._home) as job:
            _, origin = self._source.take(job.folder / STORE, None)
            facts = {"origin": origin, "report": BugReport(text=title), "isolation": self._isolation}
            spec = JobSpec(flow="fix", title=title, settings=Settings(), **facts)
            job.begin(ev.Started(spec=spec.model_dump(mode="json")))
            self.offer(job, *gates, words=words)
        return job

    def offer(self, job, *gates, words):
        """Take the job's round up to its approval."""
        view = JobView.of(job)
        number, facts = view.state.round, report_data(*gates, title=view.spec.title)
        tree = self._source.git.text("rev-parse", "HEAD^{tree}")
        results = tuple(
            gate(each.name, each.status, each.message).model_copy(update={"tree": tree}) for each in facts.gates
        )
        keys = [ev.Key(number, stage.name, stage.slot) for stage in fix.plan(view.spec, view.state)]
        attempt = Attempt(kind="repair", tree=tree, summary=words)
        job.append(
            *(ev.StepDone(key=key, output=attempt if key.stage == fix.REPAIR else None) for key in keys[:-2]),
            ev.StepDone(key=keys[-2], gates=results),
        )
        job.note(DELIVERY_NOTE.format(number), Delivery(status="delivered", tree=tree, commit=view.spec.origin.base))
        job.note(OFFERED, repository_at("https://github.com/acme/prices", {}))
        body = bodies.compose("", {"summary": words, "proof": pull_request_proof(facts, "autofix verify")})
        parts = ApprovalParts(patch=PATCH, description=body, effects="Push it to autofix/mean.\nOpen a draft.")
        asked = {"gate": PUBLISH_GATE, "summary": parts.text, "fingerprint": fingerprint(number, body), "parts": parts}
        job.append(ev.ApprovalAsked(key=keys[-1], **asked))
        (job.folder / REPORT).write_text(page(facts, job.folder))

    def blocked(self, title, reason_code, message):
        """Return a job that is blocked at its last stage, so that no gate runs when it goes on."""
        job, key = self.offered(title), ev.Key(1, publishing.STAGE)
        cause = {"reason_code": reason_code, "message": message, "exit_code": Exit.NEEDS_PERSON}
        job.append(ev.Resumed(), ev.Halted(key=key, retry=key, **cause))
        return job
