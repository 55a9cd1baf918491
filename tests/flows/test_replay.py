"""A forger knows the format, and so makes a new digest for each edit."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from autofix.report.statement import Statement
from tests.support.jobs import FIXED, NEW_TEST
from tests.support.repos import Repo
from tests.support.tools import need


def make_key(path):
    subprocess.run([need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True)
    return path.with_suffix(".pub")


def clone_of(repo, path):
    """At the path of the original, whose environments are cached, and with none of its settings."""
    shutil.move(repo.path, path)
    subprocess.run(["git", "clone", "--quiet", "--no-local", path, repo.path], check=True)
    return repo.path


def edited(proof, edit, *, reseal=True):
    document = json.loads(proof.read_text())
    edit(document["predicate"])
    document["subject"][0]["digest"]["gitTree"] = document["predicate"]["tree"]
    forged = Statement.model_validate(document)
    path = proof.with_name("forged.json")
    path.write_text((forged.sealed() if reseal else forged).model_dump_json())
    return path


def gate(proof, name):
    return next(each for each in proof["gates"] if each["name"] == name)


def objection(done):
    return done.code, done.json["verdict"], gate(done.json, "replay")["reasonCode"]


@pytest.mark.slow
def test_a_signed_proof_of_a_fix_holds_in_another_clone_and_no_edit_of_it_does(user, tmp_path, monkeypatch):
    key = make_key(tmp_path / "key")
    user.repo.git("config", "gpg.format", "ssh")
    user.repo.git("config", "user.signingKey", str(key))
    made = user.fix().json
    proof = Path(shutil.copy(made["proofPath"], tmp_path))
    text, git = proof.read_text(), user.repo.git
    claims = json.loads(text)["predicate"]
    assert (claims["base"], claims["tools"].keys() >= {"autofix", "pytest"}) == (git("rev-parse", "main"), True)
    assert {test["id"] for test in claims["suite"]} == {
        "tests/test_empty.py::test_empty",
        "tests/test_stats.py::test_mean",
    }
    logs = {hashlib.sha256(log.read_bytes()).hexdigest() for log in Path(made["proofPath"]).parent.glob("logs/*")}
    assert gate(claims, "red")["runs"][0]["logSha256"] in logs
    for shared in (text, Path(made["reportPath"]).read_text()):
        assert str(tmp_path.parent) not in shared

    key.with_suffix("").unlink()  # an unchanged proof is not signed again
    monkeypatch.setenv("BROWSER", f"sh -c 'echo \"$0\" > {tmp_path}/opened' %s")
    assert user.run("report", "--open", "--job", made["jobId"]).out.strip() == made["reportPath"]
    assert (tmp_path / "opened").read_text().strip() == Path(made["reportPath"]).as_uri()
    assert Path(made["proofPath"]).read_text() == text

    monkeypatch.chdir(clone_of(user.repo, tmp_path / "origin"))
    (tmp_path / "signers").write_text(f"test@example.com {key.read_text()}")
    git("config", "gpg.ssh.allowedSignersFile", str(tmp_path / "signers"))
    done = user.run("replay", proof, "--json")
    assert (objection(done), done.json["tree"]) == ((0, "tested", None), claims["tree"])
    assert gate(done.json, "red")["status"] == "passed"
    assert gate(done.json, "replay")["message"].endswith("Signed by test@example.com.")

    def refused(path, *options):
        done = user.run("replay", path, *options, "--json")
        assert objection(done)[:2] == (1, "rejected")
        return objection(done)[2]

    git("switch", made["branch"])
    assert refused(edited(proof, lambda p: p["tools"].update(pytest="0"), reseal=False)) == "proof_edited"
    assert refused(edited(proof, lambda p: p.update(tree=git("rev-parse", "main^{tree}")))) == "proof_edited"
    assert refused(edited(proof, lambda p: p.update(base=claims["commit"]))) == "other_base"
    assert refused(edited(proof, lambda p: p.update(base="0" * 40))) == "other_base"
    forged = Statement.model_validate_json(edited(proof, lambda p: p.update(accepted=["red"])).read_text())
    (tmp_path / "signed.json").write_text(forged.sealed(claims["seal"]["signature"]).model_dump_json())
    assert refused(tmp_path / "signed.json") == "proof_edited"
    user.repo.commit({"stats.py": f"{FIXED}# and more\n"})
    assert refused(proof) == "other_tree"


@pytest.mark.slow
def test_a_rejected_change_stays_so_and_nothing_is_done_on_the_word_of_its_proof(user, tmp_path):
    user.repo.git("switch", "--create", "fix")
    hidden = user.repo.commit({".husky/pre-push": "true\n"})
    user.repo.commit({"stats.py": FIXED, "tests/test_empty.py": NEW_TEST})
    proof = Path(shutil.copy(user.ask("verify", "--base", "main")["proofPath"], tmp_path))

    def whitewash(claims):
        claims.update(verdict="tested", extraRequirements=[str(tmp_path / "no-such-package")])
        claims["isolation"]["sandbox"] = "none"
        gate(claims, "policy").update(status="passed", reasonCode=None)
        gate(claims, "red")["tests"][0]["id"] = "tests/test_empty.py::test_everything"
        gate(claims, "red")["runs"][0]["commands"][0]["argv"] = ["mkdir", str(tmp_path / "ran")]

    done = user.run("replay", edited(proof, whitewash), "--json")

    assert objection(done) == (1, "rejected", "proof_contradicted")
    said = " ".join(finding["message"] for finding in gate(done.json, "replay")["evidence"]["findings"])
    assert ("policy as passed, but in this run it is failed" in said, "test_everything" in said) == (True, True)
    own = json.loads(Path(done.json["proofPath"]).read_text())["predicate"]
    assert (own["extraRequirements"], own["isolation"]["files"], (tmp_path / "ran").exists()) == ([], True, False)
    assert "Only your own --with installs a package" in done.err

    # From a later base, the commit that touches CI would not be seen at all.
    later = edited(proof, lambda claims: claims.update(base=hidden))
    assert objection(user.run("replay", later, "--json")) == (1, "rejected", "other_base")

    alone = tmp_path / "alone"
    user.repo.git("clone", "--quiet", "--single-branch", user.repo.path.as_uri(), str(alone))
    assert user.ask("replay", later, "--source-path", alone)["error"]["reasonCode"] == "no_base"

    shallow = tmp_path / "shallow"
    user.repo.git("clone", "--quiet", "--depth=1", "--no-single-branch", user.repo.path.as_uri(), str(shallow))
    assert "git fetch --unshallow" in user.ask("replay", proof, "--source-path", shallow)["error"]["message"]
    other = Repo(tmp_path / "other", {"pytest.ini": "", "tests/test_other.py": NEW_TEST})
    assert user.ask("replay", proof, "--source-path", other.path)["error"]["reasonCode"] == "change_missing"
