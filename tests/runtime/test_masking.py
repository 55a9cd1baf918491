"""No secret reaches what people read, and masking never changes a verdict."""

import random
import shutil
import string
from pathlib import Path

import pytest

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Grants
from autofix.host import redact, scanner
from autofix.host.sandbox import SANDBOXES
from autofix.languages.marks import Instrumenter
from autofix.runtime.granted_secrets import secrets_of_file
from tests.support.jobs import FIXED, ISSUE, NEW_TEST


def made_up(seed, length=24):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


@pytest.fixture(autouse=True)
def forget(monkeypatch):
    """Call it to know as little as a new process does."""

    def forget():
        monkeypatch.setattr(redact, "_secrets", set())
        monkeypatch.setattr(scanner, "_scanned", set())

    forget()
    return forget


PRINTS_SECRETS = """import os
from pathlib import Path

import pytest

from stats import mean


@pytest.mark.parametrize("password", [os.environ.get("DB_PASSWORD", "none")])
def test_empty(password):
    print(password, Path(".env").read_text(), "glpat-" + {tail!r})
    assert mean([]) == 0
"""


def test_a_later_process_without_the_secrets_shows_none_of_them(user, home, monkeypatch, forget):
    variable, in_file, printed = made_up("variable"), "tr0ub4dor&3", made_up("printed", 20)
    in_issue, in_summary = f"ghp_{made_up('issue', 36)}", f"ghp_{made_up('summary', 36)}"
    user.repo.commit({".gitignore": ".env\n"})
    (user.repo.path / ".env").write_text(f"DB_HOST=localhost\nSMTP_PASS='{in_file}'\n")
    monkeypatch.setenv("DB_PASSWORD", variable)
    assert user.run("config", "grant", "--env", "DB_PASSWORD", "--file", ".env").code == 0
    agent = user.agent(
        reproduce=[{"files": {"tests/test_empty.py": PRINTS_SECRETS.format(tail=printed)}}],
        repair=[{"files": {"stats.py": f"{FIXED}# {variable}\n"}, "summary": f"Use {variable} {in_file} {in_summary}"}],
    )
    done = user.run("fix", f"With {in_issue}, {ISSUE}", *agent, "--json")
    assert done.code == 0, done.out
    job, folder = done.json["jobId"], Path(done.json["proofPath"]).parent

    forget()
    monkeypatch.delenv("DB_PASSWORD")
    (user.repo.path / ".env").unlink()
    shown = {"fix": done.out + done.err, "commit": user.repo.git("log", "--all", "--format=%B %D")}
    for command in ("log", "status", "report"):
        shown[command] = user.run(command, "--job", job).out
    for path in (folder / "report.md", folder / "report.html", folder / "proof.json", *folder.glob("logs/*")):
        shown[path.name] = path.read_text()

    secrets = (variable, "tr0ub4dor", in_issue, in_summary, f"glpat-{printed}")
    assert [(place, secret) for place, text in shown.items() for secret in secrets if secret in text] == []
    assert "tests/test_empty.py::test_empty[[redacted]]" in shown["proof.json"]
    assert "DB_HOST=localhost" in "".join(text for place, text in shown.items() if place.endswith(".log"))


@pytest.mark.slow
def test_a_granted_word_in_a_tests_name_spoils_neither_the_verdict_nor_its_replay(user, tmp_path, monkeypatch, forget):
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    monkeypatch.setenv("API_KEY", made_up("first"))
    user.run("config", "grant", "--env", "DB_PASSWORD", "--env", "API_KEY")
    user.repo.git("switch", "--create", "fix")
    by_key = 'import os, pytest\n@pytest.mark.parametrize("key", [os.environ["API_KEY"]])\ndef test_postgres(key)'
    user.repo.commit({"stats.py": FIXED, "tests/postgres/test_it.py": NEW_TEST.replace("def test_empty()", by_key)})
    done = user.run("verify", "--base", "main", "--json")
    assert done.code == 0, done.out
    proof = Path(shutil.copy(done.json["proofPath"], tmp_path))
    assert "tests/postgres/test_it.py::test_postgres[[redacted]]" in proof.read_text()

    forget()
    monkeypatch.setenv("DB_PASSWORD", "another")
    monkeypatch.setenv("API_KEY", "k")
    replayed = user.run("replay", proof, "--json")
    assert replayed.code == 0, replayed.out


@pytest.mark.parametrize(
    ("text", "secrets"),
    [
        ("DB_HOST=localhost\nPORT=5432\nNODE_ENV=development\nDB_PASSWORD=password\n", set()),
        ('export API_TOKEN="two words"  # comment\n', {"two words"}),
        ('{"db": {"password": "p4ss-w0rd", "host": "db.example.com"}}', {"p4ss-w0rd"}),
        ("url: postgres://app:s3cr%40t@localhost/app\n", {"s3cr%40t", "s3cr@t"}),
        ("//registry.example.com/:_authToken=abc-123\n", {"abc-123"}),
        (f"SESSION={made_up(1)}\n", {made_up(1)}),
        ("all-of-a-key-file\n", {"all-of-a-key-file"}),
    ],
)
def test_which_values_of_a_granted_file_are_secrets(text, secrets):
    assert secrets_of_file(text) == secrets


def test_ordinary_text_starts_no_scan(home, monkeypatch):
    monkeypatch.setattr(scanner, "scan", None)
    scanner.register_secrets(home, "FAILED tests/test_dates.py::test_utf8_to_base64_v2x - ZeroDivisionError")
    with pytest.raises(TypeError):
        scanner.register_secrets(home, made_up(2))


@pytest.mark.parametrize("printed", ["rootdir: {temp}/run", "PosixPath('...{temp.name}/run')", "in {temp.name}"])
def test_the_name_of_a_runs_temp_folder_starts_no_scan(tmp_path, printed):
    temp = Path("/tmp/autofix-1a2b3c4d5e6f")
    checkout = SandboxedCheckout(tmp_path, tmp_path, tmp_path, tmp_path, temp, None, SANDBOXES["none"], Grants(), 60)
    assert scanner.random_words(text := printed.format(temp=temp))
    assert not scanner.random_words(checkout.portable(text) + " TestHTTPRetryPolicy MissingMandatoryValueError")


def test_the_names_of_tests_and_the_twins_token_cause_no_scan():
    names = "testStubsAndVerifiesClassmethod RemovedInDjango50Warning"
    assert not scanner.random_words(f"{names} 300KiB{Instrumenter().token} opensuseleap{Instrumenter().token}")


def test_a_word_of_code_that_holds_no_secret_causes_no_scan(home, monkeypatch):
    monkeypatch.setattr(scanner, "scan", None)
    scanner.note_as_harmless("if (isConstructorOrProto(key)) return")
    scanner.register_secrets(home, "isConstructorOrProto is not defined")
    with pytest.raises(TypeError):
        scanner.register_secrets(home, "staleHorseBatteryStaple")


def test_the_names_in_a_stack_trace_cause_no_scan():
    trace = (
        "at processTicksAndRejections (node:internal)\nself.assertMultiLineEqual(a)\nTestDateTimeParserISO " + "s" * 30
    )
    assert scanner.random_words(f"{trace} password=correctHorseBatteryStaple") == {"correctHorseBatteryStaple"}
