import sys

from tests.support.repos import Repo


def test_list_shows_this_repositorys_jobs_only_at_a_terminal(user, tmp_path, monkeypatch):
    other = Repo(tmp_path / "other", {"package.json": '{"scripts": {"test": "node --test"}}'})
    here = user.ask("start", "It fails here")["jobId"]
    there = user.ask("start", "It fails there", "--source-path", other.path)["jobId"]

    def listed(*options):
        shown = user.run("list", *options).out
        return [job for job in (here, there) if job in shown], "--all" in shown

    assert listed() == ([here, there], False)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.chdir(user.repo.path / "tests")
    assert listed() == listed("--limit", "1") == ([here], True)
    assert listed("--all") == listed("--json") == ([here, there], False)
