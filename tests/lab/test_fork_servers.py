"""Short runs that are forked from a started pytest give what a fresh start gives, on real pytest and bubblewrap."""

import pytest

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import FailureKind, TestRef
from autofix.lab import fork_servers
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo

BASE = {"pytest.ini": "[pytest]\n", "app.py": "VALUE = 0\n", "tests/test_old.py": "def test_old(): pass\n"}
NEW = TestRef(file="tests/test_new.py")


@pytest.fixture(scope="module")
def base_lab(tmp_path_factory):
    lab = open_lab(Repo(tmp_path_factory.mktemp("forks"), BASE).path)
    if lab.inputs.sandbox.name != "bubblewrap":
        pytest.skip("only bubblewrap has fork servers")
    return lab


@pytest.fixture
def lab(base_lab):
    with fork_servers.kept():
        yield base_lab


def run(lab, body, files=None, **options):
    test = f"import app, os, socket, subprocess, sys, time\ndef test_it():\n    {body}\n"
    return lab.test(tree_with(lab, {NEW.file: test, **(files or {})}), [NEW], **options)


def seen(lab, expression, files=None, **options):
    [result] = run(lab, f"raise ValueError({expression})", files, **options).results
    return result.failure.message.removeprefix("ValueError: ")


def test_trees_share_a_start_and_repeats_do_not(lab):
    expression = "f'{app.VALUE} {hash(\"seed\")}'"
    trees = [seen(lab, expression, {"app.py": f"VALUE = {value}\n"}).split() for value in (1, 2)]
    again = seen(lab, expression, {"app.py": "VALUE = 2\n"}, repeat=1).split()
    assert [value for value, _ in (*trees, again)] == ["1", "2", "2"]
    assert trees[0][1] == trees[1][1] != again[1]


def test_a_fork_looks_like_a_fresh_start(lab):
    facts = "[sys.argv, sys.path, sys.modules['__main__'].__file__, os.getcwd(), sorted(os.environ), os.read(0, 9)]"
    expression = f"__import__('zlib').crc32(str({facts}).encode())"
    assert seen(lab, expression).isdigit()
    assert seen(lab, expression) == seen(lab, expression, repeat=1)


@pytest.mark.parametrize(
    ("leave", "look"),
    [
        ("open('/tmp/left', 'w').close()", "os.path.exists('/tmp/left')"),
        ("open(os.environ['HOME'] + '/left', 'w').close()", "os.path.exists(os.environ['HOME'] + '/left')"),
        ("subprocess.Popen(['sleep', '60'], start_new_session=True)", "sum(map(str.isdigit, os.listdir('/proc'))) > 3"),
    ],
)
def test_no_run_meets_the_remains_of_another(lab, leave, look):
    first = run(lab, leave)
    assert (first.problem, first.results[0].failure, first.execution.commands[0].exit_code) == (None, None, 0)
    assert seen(lab, look) == "False"


def test_a_crash_keeps_its_exit_code_and_the_next_run_goes_on(lab):
    crashed = run(lab, "os.kill(os.getpid(), 9)")
    assert (crashed.results[0].failure.kind, crashed.execution.commands[0].exit_code) == (FailureKind.CRASH, 137)
    assert seen(lab, "'next'") == "next"


def test_a_run_out_of_time_is_ended(lab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(lab.timing, "limits", lambda *_: (1, 60))
        assert run(lab, "time.sleep(60)").execution.seconds < 10
    assert seen(lab, "sum(map(str.isdigit, os.listdir('/proc')))") == "3"


@pytest.mark.slow
def test_a_project_that_pytest_itself_imports_is_started_anew(tmp_path):
    module = "ParseError = SectionWrapper = Exception\nIniConfig = lambda *_, **__: dict(pytest=dict())\nVALUE = {}\n"
    files = {
        "pyproject.toml": "[project]\nname = 'iniconfig'\nversion = '9'\n",
        "src/iniconfig/__init__.py": module.format(0),
    }
    lab = open_lab(Repo(tmp_path, files | {"tests/test_old.py": BASE["tests/test_old.py"]}).path)
    with fork_servers.kept():
        for value in ("1", "2"):
            changed = {"src/iniconfig/__init__.py": module.format(value), "src/app.py": ""}
            assert seen(lab, "__import__('iniconfig').VALUE", changed) == value


def test_listing_a_tree_is_no_repeat_of_testing_it(lab, monkeypatch):
    lab.test(tree := tree_with(lab, {"app.py": "VALUE = 7\n"}), [TestRef(file="tests/test_old.py")])
    monkeypatch.setattr(SandboxedCheckout, "run", None)
    assert [test.function for test in lab.list_tests(tree).results] == ["test_old"]
