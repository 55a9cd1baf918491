"""Show a person what would be published, and compute the fingerprint that they approve."""

import shlex
from dataclasses import dataclass
from functools import cached_property

from autofix.contracts.actions import ApprovalParts
from autofix.contracts.errors import NeedsPerson
from autofix.flows.publishing.target import PublishTarget
from autofix.forges import bodies
from autofix.host.store import FILE
from autofix.host.text import counted, visible
from autofix.report.data import ReportData
from autofix.report.job_view import JobView, fingerprint
from autofix.report.markdown import pull_request_proof, rendered
from autofix.runtime.accounts import may_push_to
from autofix.runtime.context import JobContext
from autofix.runtime.report_files import report_data

MAX_DIFF_CHARACTERS = 300_000
MAX_SUMMARY_CHARACTERS = 12_000


@dataclass(frozen=True)
class Offer:
    context: JobContext
    view: JobView
    target: PublishTarget

    @cached_property
    def proof(self) -> ReportData:
        return report_data(self.context)

    @cached_property
    def commit(self) -> str:
        commit = self.proof.commit
        is_checked = all(gate.tree == self.proof.tree for gate in self.proof.gates if gate.name == "suite")
        if not commit or not is_checked or self.context.store.tree_of(commit) != self.proof.tree:
            raise NeedsPerson("not_verified", "The delivered commit is not the tree that was checked. Start a new job.")
        return commit

    @cached_property
    def title(self) -> str:
        first = str(self.view.deliveries[0].commit)
        subject = self.context.store.git.text("log", "--max-count=1", "--format=%s", first)
        return subject.encode(errors="replace").decode()

    @cached_property
    def parts(self) -> dict[str, str]:
        issue, report, trees = self.view.spec.issue, self.view.spec.report, [each.tree for each in self.view.deliveries]
        summaries = {attempt.tree: attempt.summary for attempt in self.context.attempts() if attempt.summary}
        words = "\n\n".join(summaries[tree] for tree in dict.fromkeys(trees) if tree in summaries)
        summary = rendered(
            "pull-summary.md",
            closes=issue.number if issue and issue.repository.same_as(self.target.repository) else None,
            title=self.view.spec.title,
            is_feature=self.view.flow.is_feature,
            by_person=bool(self.view.spec.agent and self.view.spec.agent.is_person),
            url=report.url if report else None,
            words=words[:MAX_SUMMARY_CHARACTERS],
        )
        extra = [word for requirement in self.proof.extra_requirements for word in ("--with", requirement)]
        replay = shlex.join(["autofix", "verify", "--base", self.proof.base, "--head", self.commit, *extra])
        return {"summary": summary, "proof": pull_request_proof(self.proof, replay)}

    @cached_property
    def body(self) -> str:
        """Return the body of a new pull request, built from the template in the base commit."""
        store = self.context.store
        entries = {path.lower(): entry for path, entry in store.entries(self.proof.base).items() if entry.mode == FILE}
        entry = next((entries[path] for path in self.target.forge.templates if path in entries), None)
        return bodies.compose(store.blob(entry.oid).decode("utf-8-sig", "replace") if entry else "", self.parts)

    @cached_property
    def fingerprint(self) -> str:
        proof, target = self.proof, self.target
        place = (target.repository.url, target.base_branch, target.fork_owner, target.branch)
        return fingerprint(proof.base, self.commit, proof.tree, proof.verdict, place, self.title, self.body)

    def read_permission(self) -> str | None:
        """Return why autofix may push, or None. It is not cached: the user may take the repository off the list."""
        approval = self.view.state.approved.get(self.fingerprint)
        if not ((approval and approval.just_once) or may_push_to(self.context.home, self.target.repository)):
            return None
        if approval:
            return "approved"
        return "standing_permission" if self.view.spec.yes and self.proof.verdict.is_pass else None

    def size_error(self) -> NeedsPerson | None:
        if len(self._patches) <= MAX_DIFF_CHARACTERS:
            return None
        return NeedsPerson(
            "diff_too_long",
            f"The diff has over {MAX_DIFF_CHARACTERS:,} characters, too many to show whole for an approval. "
            "Ask for a smaller change, or read it with `autofix diff` and push the branch yourself.",
        )

    @cached_property
    def summary(self) -> ApprovalParts:
        pull = self.target.pull
        text = f"The proof in {pull.url}:\n\n{self.parts['proof']}" if pull else f"{self.title}\n\n{self.body}"
        patch = self._patches.replace("\r\n", "\n").strip()
        return ApprovalParts(patch=visible(patch), description=visible(text.strip()), effects=visible(self._effects()))

    @cached_property
    def _patches(self) -> str:
        """Return every commit that would be pushed, since a later one may hide what an earlier one added."""
        store, base, pull = self.context.store, self.proof.base, self.target.pull
        pushed = pull.head_commit if pull and pull.head_commit in (d.commit for d in self.view.deliveries) else base
        commits = store.git.text("rev-list", "--reverse", self.commit, f"^{pushed}").split()
        log = ("log", "--max-count=1", "--format=commit %H%nAuthor: %an <%ae>%n%n%w(0,4,4)%B")
        shown = [store.git.raw(*log, commit) + store.patch(f"{commit}^", commit) for commit in commits]
        if pushed != base or len(commits) > 1:
            shown.insert(0, b"The whole change:\n\n" + store.patch(base, self.commit))
        return b"\n".join(shown).decode(errors="replace")

    def _effects(self) -> str:
        target, home = self.target, self.context.home
        place = f"the fork of {target.fork_owner}" if target.fork_owner else target.repository.url
        made = "" if target.head_repository else ", which is made if there is none"
        lines = [f"Push {self.commit[:10]} to {target.branch} in {place}{made}."]
        if target.pull:
            lines.append(f"That adds it to {target.pull.url}.")
        else:
            lines.append(f"Open a draft pull request into {target.base_branch} of {target.repository.url}.")
        if points := [gate.name for gate in self.view.open_points.values()]:
            lines.append(f"Accept {counted(len(points), 'review point')}: {', '.join(points)}.")
        if not may_push_to(home, target.repository):
            lines.append(f"Add {target.repository.url} to `publish_to` in {home.config_file}.")
        return "\n".join(lines)
