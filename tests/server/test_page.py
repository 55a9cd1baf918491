"""A real server without workers, a real Gitea and a real Chromium. Only the agent is scripted."""

import json
import re

import pytest

from tests.support import backlog
from tests.support.team import SECRET, TOKEN, Team

pytestmark = pytest.mark.slow

HOSTILE = "\"'></pre></title><script>top.owned=1</script><img src=x id=own onerror=top.owned=1>{{ 7*7 }}"


def test_from_a_comment_through_the_page_to_a_draft_that_ci_and_a_review_send_back(gitea, browser, tmp_path):
    from playwright.sync_api import expect

    expect.set_options(timeout=300_000)
    with Team(gitea, tmp_path, bugs=1) as team:
        server = team.serve()
        team.wait_for(server)
        title, body = backlog.issue(1)
        issue = gitea.add_issue(team.repository, f"{title} {HOSTILE}", f"{body} {HOSTILE}\u202e{'W' * 300}")
        (tmp_path / "hold-1").touch()
        gitea.add_comment(team.repository, issue, "/autofix Look at the divisor.", by="reviewer")
        tab = browser.new_page(bypass_csp=True)  # the page must be safe without its last line of defence
        tab.set_default_timeout(300_000)
        faults, asked = [], []
        tab.on("pageerror", faults.append)
        tab.on("request", lambda request: asked.append(request.url))

        tab.goto(team.url)
        tab.get_by_label("Token").fill("a guess")
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("alert")).to_have_text("That is not the server's token.")
        tab.get_by_label("Token").fill(TOKEN)
        tab.keyboard.press("Enter")
        tab.get_by_role("link", name=HOSTILE).click()
        expect(tab.locator("#transcript")).to_contain_text(f"repair: {title} {HOSTILE}")

        server.terminate()
        server.wait(120)
        expect(tab.get_by_role("alert")).to_contain_text("does not answer")
        (tmp_path / "hold-1").unlink()
        team.wait_for(team.serve())
        expect(tab.locator("#summary")).to_contain_text(re.compile(r"\+exports.mean.*Open a draft", re.S))
        report = tab.frame_locator("#report")
        expect(report.locator("body")).to_contain_text(HOSTILE)
        expect(tab.locator("#title")).to_have_text(f"{title} {HOSTILE}")
        tab.screenshot(path=tmp_path / "page.png", full_page=True)
        for width in (1280, 375):
            tab.set_viewport_size({"width": width, "height": 800})
            assert tab.evaluate("document.documentElement.scrollWidth") <= width

        tab.get_by_label("What should change?").fill(f"Explain it. {HOSTILE}")
        tab.get_by_role("button", name="Revise").click()
        tab.get_by_role("button", name="Show the new version").click()
        expect(tab.locator("#summary")).to_contain_text("Revised in task")
        assert team.pulls() == []
        tab.get_by_role("button", name="Approve").click()
        expect(tab.get_by_role("link", name="Pull request")).to_be_visible()
        [pull] = team.pulls()
        assert (tab.evaluate("window.owned"), tab.locator("#own").count(), report.locator("#own").count()) == (
            None,
            0,
            0,
        )
        assert (faults, [url for url in asked if not url.startswith(team.url)]) == ([], [])
        tab.close()

        def feedback():
            return [task["feedback"] or "" for task in backlog.tasks(tmp_path)]

        gitea.set_check(team.repository, pull["head"]["sha"], "lint", "failed", "a line is too long")
        team.until(lambda: "a line is too long" in feedback()[-1])
        gitea.add_review_comment(team.repository, pull["number"], "name this better", "reviewer", "src/mean1.js")
        team.until(lambda: "name this better" in feedback()[-1])

        [job] = team.jobs()
        team.api.post(f"/api/jobs/{job['jobId']}/cancel", json={"reason": "enough"}).raise_for_status()
        team.until(lambda: team.job(job["jobId"])["stage"] == "cancelled")
        tasks = backlog.tasks(tmp_path)
        assert "Look at the divisor." in tasks[0]["instructions"]
        assert [task["kind"] for task in tasks].count("reproduce") == 1
        assert [secret for secret in (TOKEN, SECRET) if secret in json.dumps(tasks)] == []
