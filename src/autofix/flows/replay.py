"""Run a proof's gates again. The file only says what to compare: the clone and the user decide all that is run."""

from pathlib import Path

from autofix.contracts.errors import InputError
from autofix.contracts.gates import GateResult, GateStatus
from autofix.flows.gate_stage import SETUP_FACT
from autofix.flows.verify import check_change
from autofix.host.git import Git
from autofix.host.text import shorten, some
from autofix.jobs.record import Job
from autofix.jobs.spec import JobSpec, VerifySpec
from autofix.jobs.stages import Done, Stage, StageOutcome
from autofix.jobs.state import State
from autofix.report import claims, signing
from autofix.report.claims import Claim
from autofix.report.job_view import CLAIM, PROPOSAL_FACT, JobView
from autofix.report.statement import Proof, Statement, read_statement, statement
from autofix.runtime.context import StageContext
from autofix.runtime.job_requests import VerifyRequest
from autofix.runtime.report_files import report_data
from autofix.runtime.start import JobStarter
from autofix.sources import source_at
from autofix.sources.local_git import LocalGit

# Most trusted first.
_MAIN_BRANCHES = (
    *(f"refs/remotes/{remote}/{name}" for remote in ("upstream", "origin") for name in ("HEAD", "main", "master")),
    "refs/heads/main",
    "refs/heads/master",
)


class ProofRefused(Exception):
    """The proof is not about this change, so no gate need run. The arguments are a reason code and a message."""


def start_replay(starter: JobStarter, proof_file: Path, request: VerifyRequest, *, feature: bool = False) -> Job:
    claimed, options = read_statement(proof_file), request.options
    source = None if options.repo_url else source_at(options.source_path or Path(), starter.home)
    if not isinstance(source, LocalGit):
        raise InputError("no_repository", "A proof is replayed in a clone. Clone the repository, and run this there.")
    git, proof, head = source.git, claimed.proof, source.resolve(request.head or "HEAD")
    try:
        signer = _signer(git, claimed)
        if not request.head and (branch := _branch_with_the_change(git, proof, head)):
            starter.progress.say(f"HEAD does not have the change, so this checks {branch.split('/', 2)[2]}")
            head = source.resolve(branch)
        elif not request.head and (left_out := source.uncommitted()):
            starter.progress.say(f"Uncommitted changes are not checked: {some(left_out, 5)}")
        _require_the_tree(git, proof, head, request.head or "HEAD")
        base = _trusted_base(source, proof, head, request.base)
    except ProofRefused as refusal:
        code, message = refusal.args
        tree = git.text("rev-parse", f"{head}^{{tree}}")
        refused = GateResult(name="replay", status=GateStatus.FAILED, reason_code=code, message=message, tree=tree)
        return starter.replay(source, VerifyRequest(options, head, head), Claim(proof=proof, refusal=refused))
    if (proposed := proof.project.get(PROPOSAL_FACT)) and not options.config:
        starter.progress.say(
            "The proof was made with commands that an agent proposed, and a replay runs none from a proof. "
            f"If you trust them, put them in a file for --config. They are those of: {shorten(proposed, 1000)}"
        )
    claim = Claim(proof=proof, signer=signer, feature_confirmed=feature)
    job = starter.replay(source, VerifyRequest(options, base, head, request.report), claim)
    installed = JobView.of(job).spec.settings.extra_requirements
    if withheld := [each for each in proof.extra_requirements if each not in installed]:
        starter.progress.say(f"The proof was made with {some(withheld, 10)}. Only your own --with installs a package.")
    return job


def plan(spec: JobSpec, state: State) -> list[Stage[StageContext]]:
    return [Stage("full_verification", _verify), Stage("proof_comparison", _compare)]


def _verify(stage: StageContext) -> StageOutcome:
    assert isinstance(stage.spec, VerifySpec)
    claim = _claim(stage)
    is_feature = claims.is_feature(claim.proof)
    if claim.refusal:
        return Done()
    # The proof can only choose among the set-ups that the base itself offers.
    for variant in stage.lab.variants() if SETUP_FACT in claim.proof.project else ():
        if str(variant) == claim.proof.project[SETUP_FACT]:
            stage.lab.with_variant(variant).keep_variant()
    return check_change(stage, stage.spec.existing, is_feature=is_feature)


def _compare(stage: StageContext) -> StageOutcome:
    claim = _claim(stage)
    return Done(gates=[claim.refusal or claims.compared(claim, statement(report_data(stage.context)).predicate)])


def _claim(stage: StageContext) -> Claim:
    return Claim.model_validate_json((stage.context.job.folder / CLAIM).read_bytes())


def _signer(git: Git, claimed: Statement) -> str | None:
    """Return who signed the proof, if anyone. Refuse a proof that was edited."""
    edit, signature, signer = claims.self_contradiction(claimed), claimed.predicate.seal.signature, None
    if not edit and signature is not None and not (signer := signing.signer(git, claimed.payload(), signature)):
        edit = "its signature is not one of this content"
    if edit:
        message = f"The proof was edited: {edit}. `autofix verify` checks the change without it."
        raise ProofRefused("proof_edited", message)
    return signer


def _branch_with_the_change(git: Git, proof: Proof, head: str) -> str | None:
    """Find the branch with the proof's change, if HEAD is where a fresh clone leaves it. Other HEADs are meant."""
    rows = map(str.split, git.text("for-each-ref", "--format=%(refname) %(objectname) %(tree)").splitlines())
    refs = {name: rest for name, *rest in rows if name.startswith(("refs/heads/", "refs/remotes/"))}
    branch = next((name for name, (_, *tree) in refs.items() if tree == [proof.tree]), None)
    if not branch or git.text("rev-parse", f"{head}^{{tree}}") == proof.tree or _reaches(git, head, branch):
        return None
    published = (name for name in _MAIN_BRANCHES if name.startswith("refs/remotes/") and not name.endswith("/HEAD"))
    is_on_the_base = _reaches(git, proof.base, head) or any(refs.get(name, [None])[0] == head for name in published)
    return branch if is_on_the_base else None


def _require_the_tree(git: Git, proof: Proof, head: str, name: str) -> None:
    of_its_commit = proof.commit and git.optional("rev-parse", "--verify", "--quiet", f"{proof.commit}^{{tree}}")
    if of_its_commit and of_its_commit != proof.tree:
        message = f"The proof was edited: its commit does not have the tree {proof.tree[:10]}."
        raise ProofRefused("proof_edited", message)
    if (tree := git.text("rev-parse", f"{head}^{{tree}}")) == proof.tree:
        return
    if not (of_its_commit if proof.commit else git.attempt("cat-file", "-e", proof.tree).ok):
        missing = f"commit {proof.commit[:10]}" if proof.commit else f"tree {proof.tree[:10]}"
        raise InputError(
            "change_missing",
            f"This clone does not have the proof's {missing}, and {name} has other files, so nothing was checked. "
            "Fetch the branch with the change, and run this again.",
        )
    remedy = f"--head {proof.commit[:10]} replays it" if proof.commit else "Check out the branch that it is for"
    problem = f"The proof is of the tree {proof.tree[:10]}, and {name} has {tree[:10]}."
    raise ProofRefused("other_tree", f"{problem} {remedy}; `autofix verify` checks {name}.")


def _trusted_base(source: LocalGit, proof: Proof, head: str, chosen: str | None) -> str:
    """Return the revision to verify against.

    The base supplies the commands and the packages, and hides all that came before it. So the proof's must be the
    commit at which the change leaves a branch that the user trusts.
    """
    git = source.git
    branches = [chosen] if chosen else _main_branches(git, head)
    if not branches:
        raise InputError("no_base", "This clone has no main branch. Fetch the change's base, and name it with --base.")
    forks = {branch: git.optional("merge-base", source.resolve(branch), head) for branch in branches}
    if branch := next((branch for branch, fork in forks.items() if fork == proof.base), None):
        return branch
    if forks[branches[0]] == head and _reaches(git, head, proof.base):  # merged since, so all of it is trusted
        return proof.base
    if git.text("rev-parse", "--is-shallow-repository") == "true":
        raise InputError("no_merge_base", "This clone is shallow, and lacks the base. Run `git fetch --unshallow`.")
    name, fork = branches[0].removeprefix("refs/remotes/").removeprefix("refs/heads/"), forks[branches[0]]
    found = f"leaves {name} at {fork[:10]}" if fork else f"has nothing in common with {name}"
    remedy = f"If {name} is out of date, fetch it. If the proof is for another branch, name that with --base."
    raise ProofRefused("other_base", f"The proof starts from {proof.base[:10]}, and the change {found}. {remedy}")


def _main_branches(git: Git, head: str) -> list[str]:
    known = set(git.text("for-each-ref", "--format=%(refname)", *_MAIN_BRANCHES).splitlines())
    # A clone takes its remote's HEAD from whatever was checked out there, which may be the change itself.
    untrusted = {branch for branch in known if branch.endswith("/HEAD") and _reaches(git, branch, head)}
    return [branch for branch in _MAIN_BRANCHES if branch in known - untrusted]


def _reaches(git: Git, descendant: str, ancestor: str) -> bool:
    return git.attempt("merge-base", "--is-ancestor", ancestor, descendant).ok
