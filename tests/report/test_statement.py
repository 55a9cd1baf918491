import json
from pathlib import Path

import pytest

from autofix.contracts.errors import InputError
from autofix.contracts.reports import BugReport
from autofix.host import redact
from autofix.report.claims import self_contradiction
from autofix.report.markdown import markdown
from autofix.report.page import page
from autofix.report.privacy import shareable
from autofix.report.statement import read_statement, statement
from tests.support.report_data import BASE, TREE, device_run, gate, report_data, result, run

TEXT = statement(report_data(branch="autofix/größe")).model_dump_json(indent=2)


def read(folder, content):
    (folder / "proof.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_statement(folder / "proof.json")


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        json.dumps(json.loads(TEXT), sort_keys=True),
    ],
    ids=["crlf", "bom", "utf-16", "reformatted"],
)
def test_saving_a_proof_again_is_no_edit(tmp_path, saved):
    assert self_contradiction(read(tmp_path, saved)) is None


def test_a_proof_of_format_1_still_reads():
    stored = read_statement(Path(__file__).with_name("proof-v1.json"))
    assert (stored.predicate.verdict, self_contradiction(stored)) == ("proven", None)


UNREADABLE = {
    "Upgrade autofix": TEXT.replace("proof:v2", "proof:v3").replace('"suite"', '"newField"'),
    "predicateType": "[]",
    "line ": TEXT[:200],
    "same key twice": TEXT.replace('"verdict"', '"verdict": "rejected", "verdict"'),
    "predicate.base": TEXT.replace(BASE, "--upload-pack=x"),
    "predicate.note": TEXT.replace('"verdict"', '"note": "audited", "verdict"'),
    "recursion": "[" * 100_000,
}


@pytest.mark.parametrize(("cause", "content"), UNREADABLE.items(), ids=UNREADABLE)
def test_what_is_no_proof_is_refused_with_the_cause(tmp_path, cause, content):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_nothing_of_the_machine_is_passed_on(tmp_path):
    redact.register("granted-value")
    home, phone = Path.home(), device_run(TREE, None, name="A private phone")
    facts = report_data(
        gate("suite", "failed", f"No {home}/notes or /srv/client/app/x, by granted-value"),
        gate(
            "red",
            tests=[result("failed", "test_route[/api/users]")],
            runs=[run("/opt/corp/bin/node", "--x=/opt/corp/x.js")],
        ),
        gate("checks", "error", "https://packages.corp.example is down"),
        gate("device", message=f"It stayed up on {phone.device}", device_runs=[phone]),
        extra_requirements=("kit @ https://packages.corp.example/kit.whl", "/opt/corp/wheels/other.whl"),
        report=BugReport(text="A private report"),
    )
    shared = shareable(facts, {Path("/srv/client/app"): "<source>"})
    proof = statement(shared).model_dump_json()
    assert [word for word in ("corp", "private report") if word in proof] == []
    for text in (proof, page(shared, tmp_path)):
        assert [w for w in (str(home), "client", "granted-value", "SERIAL123", "private phone") if w in text] == []
    assert all(kept in proof for kept in ("~/notes", "<machine>/node", "other.whl", "test_route[/api/users]"))


def test_nothing_quotes_a_change_that_holds_a_secret(tmp_path):
    leak = result("failed", "test_login[THE-SECRET]", "KEY = 'THE-SECRET'")
    found = gate("secrets", "failed", "The change adds a secret", "secret_found")
    facts = report_data(found, gate("green", "failed", leak.id, tests=[leak]), suite=(leak,), patch=None)
    shared = shareable(facts, {})
    for text in (statement(shared).model_dump_json(), page(shared, tmp_path), markdown(shared)):
        assert ("THE-SECRET" in text, "The change adds a secret" in text) == (False, True)
