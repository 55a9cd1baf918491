import secrets
import shutil
import string

import pytest

from autofix.contracts.errors import InputError
from autofix.contracts.progress import Progress
from autofix.jobs.catalog import find_job
from autofix.learning.lessons import Lesson, keep
from autofix.runtime.context import JobContext
from tests.support.jobs import ISSUE
from tests.support.repos import write

DECISIONS = ".autofix/knowledge/decisions.md"


def made_up_token():
    parts = [(string.digits, 12), (string.digits, 13), (string.ascii_letters + string.digits, 24)]
    return "-".join(["xoxb", *("".join(secrets.choice(letters) for _ in range(count)) for letters, count in parts)])


def test_in_a_plain_folder_notes_are_appended_but_no_secret_and_through_no_link(user, home, tmp_path):
    folder = user.repo.path
    shutil.rmtree(folder / ".git")
    context = JobContext(home, find_job(home, user.ask("start", ISSUE)["jobId"]), Progress())
    old = b"## Written after the job began\r\nIt stays."
    write(folder, {DECISIONS: old})

    def kept(text):
        keep(context, [Lesson(kind="decisions", title="Empty is zero", text=text, tags=("stats",))])
        return (folder / DECISIONS).read_bytes()

    with pytest.raises(InputError, match="adds a secret"):
        kept(f"Use SLACK_TOKEN = {made_up_token()!r} for it.")
    first = kept("Callers rely on it.")
    assert first.startswith(old + b"\r\n\r\n## [")
    assert first.endswith(b"] Empty is zero\r\nTags: stats\r\n\r\nCallers rely on it.\r\n")
    assert b"xoxb" not in first

    (folder / DECISIONS).rename(tmp_path / "elsewhere.md")
    (folder / DECISIONS).symlink_to(tmp_path / "elsewhere.md")
    with pytest.raises(InputError, match="link"):
        kept("More.")
