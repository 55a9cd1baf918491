"""Properties of the parsers that are autofix's own. Each is fed mixes of its own grammar's pieces."""

import json
import shlex
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from autofix.agents.results import read_result
from autofix.config.load import parse
from autofix.config.settings import ProjectConfig, UserConfig
from autofix.contracts.errors import InputError
from autofix.contracts.runs import Outcome
from autofix.ecosystems.go.events import GoEvents
from autofix.ecosystems.node import scripts
from autofix.ecosystems.python.requirements import specifier
from autofix.ecosystems.rust.libtest import LibtestOutput
from autofix.ecosystems.rust.syntax import with_tests_of
from autofix.forges import bodies
from autofix.forges.urls import link_at, repository_at
from autofix.host.capture import Capture
from autofix.host.text import decoded, plain
from autofix.mobile.crashes import read_logcat
from autofix.runtime.job_requests import read_report
from autofix.sources.messages import commit_message

quickly = settings(max_examples=60, deadline=None, database=None, derandomize=True)
names = st.text("abcXYZ019_", min_size=1, max_size=6)


def mixes(*pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


@quickly
@given(mixes("a", "错误", "\n", " ", "é", "🐛"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans())
def test_text_reads_the_same_however_it_was_saved(text, encoding, is_windows):
    assert decoded(text.replace("\n", "\r\n" if is_windows else "\n").encode(encoding), "file") == text


@quickly
@given(mixes("\x1b", "[", "31m", "]0;", "\x07", "\x9b", "\r", "\n", "a", "\u202e", "\udc80", "\x00"))
def test_plain_output_holds_nothing_that_a_terminal_obeys(output):
    assert plain(output).replace("\n", "").isprintable()


@quickly
@given(st.lists(mixes("a", "b", "\n", "\r").map(str.encode), max_size=8), st.integers(2, 20))
def test_output_is_captured_the_same_however_it_arrives(chunks, limit):
    lines, whole = [], b"".join(chunks)
    in_pieces, at_once = Capture(limit, lines.append), Capture(limit)
    for chunk in chunks:
        in_pieces.feed(chunk)
    at_once.feed(whole)

    assert in_pieces.finish() == at_once.finish()
    assert lines == (whole.removesuffix(b"\n").split(b"\n") if whole else [])


KEYS = ("version", "policy", "commands", "node", "test", "instructions", "presets", "limits", "project", "root", "1")
VALUES = ("", "1", "[a]", "{a: b}", "&a x", "*a", "!!set {a}", "!x y", "~", "2001-02-30", "[[]]", "{[a]: b}", "'", "<<")
yaml_lines = st.builds("{}{}: {}\n".format, mixes("  ", most=2), st.sampled_from(KEYS), st.sampled_from(VALUES))


@quickly
@given(st.lists(yaml_lines, max_size=4).map("".join), st.sampled_from([ProjectConfig, UserConfig]))
def test_a_config_is_read_or_refused_by_name(text, model):
    try:
        outcome = parse(model, text.encode(), "the file")
    except InputError as refusal:
        outcome = refusal.message
    assert isinstance(outcome, model) or outcome.startswith("the file")


@quickly
@given(names, names, st.integers(1, 10**9), st.sampled_from(["", "/", "/files", "?a=b", "#comment-1"]))
def test_every_spelling_of_an_address_names_the_same_repository(owner, name, number, tail):
    link = link_at(f"https://github.com/{owner}/{name}/pull/{number}{tail}", {})
    others = (f"https://www.GitHub.com:443/{owner}/{name}.git", f"git@github.com:{owner}/{name}.git")

    assert (link.repository.path, link.number, link.is_pull) == (f"{owner}/{name}", number, True)
    assert [repository_at(url, {}) for url in others] == [link.repository] * 2


@quickly
@given(mixes("github.com", "/o", "/r", "/..", "@", ":", ".", "[", "%2f", "?", "#", "/issues/1", "\\", " ", "0"))
def test_an_odd_address_is_refused_or_stays_inside_its_forge(rest):
    with suppress(InputError):
        repository = link_at(f"https://github.com{rest}/issues/1", {}).repository
        assert (repository.site.url, repository.path.count("/")) == ("https://github.com", 1)
        assert ".." not in repository.path.split("/")


@quickly
@given(mixes("## Testing\n", "## Summary\n", "<!--", "-->", "```\n", "text\n", "- [ ] box\n", "**Why**\n"))
def test_a_later_round_rewrites_only_its_part_of_a_pull_request(template):
    body = bodies.compose(template, {"summary": "WORDS", "proof": "FIRST"})

    assert (body.count("WORDS"), body.count("FIRST")) == (1, 1)
    assert bodies.refresh(body, {"proof": "SECOND"}) == body.replace("FIRST", "SECOND")


messages = mixes("fix: ", "Fix", "[bug] ", "core: ", "word ", ".", "\n", "\n\n", "# ", "Signed-off-by: X\n", " ", "\r")


@quickly
@given(messages, st.lists(messages, max_size=3))
def test_a_commit_has_a_subject_and_no_sign_off_by_an_agent(summary, history):
    lines = commit_message("It breaks", summary, history, ["core/file.py"]).split("\n")

    assert lines[0].strip()
    assert lines[1] == ""
    assert not any(line.startswith("Signed-off-by:") for line in lines[1:])


words = mixes("a", " ", "'", '"', "&&", ";", "|", ">", "(", "\\", "$", "*", "#", most=4).filter(bool)


@quickly
@given(st.lists(st.lists(words, min_size=1, max_size=3), min_size=1, max_size=3))
def test_a_package_script_splits_as_the_shell_would(commands):
    assert list(map(list, scripts._split(" && ".join(map(shlex.join, commands))))) == commands


@quickly
@given(st.sampled_from("^~"), st.lists(st.integers(0, 11), min_size=1, max_size=3))
def test_a_poetry_range_holds_its_version_and_not_the_next_major(sign, numbers):
    version = ".".join(map(str, numbers))
    allowed = SpecifierSet(specifier(sign + version))

    assert (version in allowed, f"{numbers[0] + 1}.0" in allowed) == (True, False)


@quickly
@given(st.dictionaries(names, st.booleans()), mixes("test a ... ok\n", "text\n", "test result: ok. 9 passed;\n"))
def test_what_a_failed_rust_test_prints_changes_no_outcome(passed, printed):
    lines = [f"test {name} ... {'ok' if is_ok else 'FAILED'}\n" for name, is_ok in passed.items()]
    lines += [f"---- {name} stdout ----\n{printed}\n" for name, is_ok in passed.items() if not is_ok]

    outcomes = LibtestOutput.read("".join([*lines, "failures:\n"]).encode()).outcomes

    assert outcomes == {name: Outcome.PASSED if is_ok else Outcome.FAILED for name, is_ok in passed.items()}


@quickly
@given(st.lists(st.sampled_from("abc"), unique=True), st.lists(st.sampled_from("abc"), min_size=1, unique=True))
def test_rust_tests_are_taken_without_the_fix_beside_them(old_tests, new_tests):
    def source(code, tests):
        inner = "".join(f"    #[test]\n    fn {name}() {{ {code}_{name}(); }}\n" for name in tests)
        return f'fn f() {{ "{code} {{" }}\n' + (f"\n#[cfg(test)]\nmod tests {{\n{inner}}}\n" if tests else "")

    after = source("new", new_tests)

    assert with_tests_of(source("old", old_tests), after) == after.replace('"new {"', '"old {"')


@quickly
@given(st.lists(st.tuples(names, st.booleans()), unique_by=lambda test: test[0]), st.integers(1, 60))
def test_a_go_event_that_was_cut_off_counts_for_nothing(tests, cut):
    def read(lines):
        events = GoEvents()
        for line in lines:
            events.read(line)
        return events.packages

    def event(action, name):
        return json.dumps({"Action": action, "Package": "p", "Test": f"Test{name}"}).encode()

    lines = [event(action, name) for name, is_ok in tests for action in ("run", "pass" if is_ok else "fail")]

    assert read([*lines, event("pass", "Last")[:-cut]]) == read(lines)


@quickly
@given(st.lists(st.sampled_from(["com.example.app2", "com.example", "org.com.example.app", "com.example.app"])))
def test_only_the_apps_own_crash_is_its_crash(crashed):
    said = ("FATAL EXCEPTION: main", "Process: {name}, PID: {pid}", "java.lang.IllegalStateException: no")
    log = "".join(
        f"01-01 00:00:00.000  {pid}  {pid} E AndroidRuntime: {line.format(name=name, pid=pid)}\n"
        for pid, name in enumerate(crashed, 1000)
        for line in said
    )

    assert bool(read_logcat(log, "com.example.app", [])[1]) == ("com.example.app" in crashed)


@pytest.mark.parametrize("text", ["version: 1\nproject:\n  root:\xa0app\n", "version: 1\nproject:\n\u3000root: app\n"])
def test_a_space_that_is_none_is_named(text):
    with pytest.raises(InputError, match=r"line 3.*only looks like a space"):
        parse(ProjectConfig, text.encode(), "the file")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_issue_and_a_result_read_the_same_as_windows_saves_them(tmp_path, encoding):
    issue, result = tmp_path / "my issue.md", tmp_path / "my result.json"
    issue.write_text("\x1b[31m#\xa0空列表\x1b[0m\n\nIt crashes.\n", encoding, newline="\r\n")
    answer = {"jobId": "1", "taskId": "2", "handoffNonce": "3", "status": "done", "summary": "已修复"}
    result.write_text(json.dumps(answer, indent=2, ensure_ascii=False), encoding, newline="\r\n")

    report = read_report(None, issue)

    assert (report.title, report.text.split("\n")[1:]) == ("空列表", ["", "It crashes."])
    assert read_result(result).summary == "已修复"
