"""What a person decides from, in a real Chromium on a real server. The jobs' records are written, and no gate runs."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from playwright.sync_api import expect

from autofix.contracts.tasks import Usage
from autofix.host.home import Home
from autofix.jobs import events as ev
from autofix.server.job_status import StatusPublisher
from autofix.server.shared_store import SharedStore
from tests.support.jobs import eventually
from tests.support.team import TOKEN
from tests.support.written_jobs import CHALLENGED, REVIEWED, WrittenJobs

pytestmark = pytest.mark.slow

PATIENCE_MS = 60_000


class OneSlotServer(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.home = Home.locate(folder / "home")
        self.home.root.mkdir()
        self._silent_forge = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._silent_forge.settimeout(PATIENCE_MS / 1000)
        self._forge_url = f"http://127.0.0.1:{self._silent_forge.getsockname()[1]}"
        self.home.config_file.write_text(
            json.dumps({"forges": {self._forge_url: "gitea"}, "agent": {"command": ["true"]}})
        )
        argv = [
            sys.executable,
            "-m",
            "autofix",
            "serve",
            "--port",
            "0",
            "--jobs",
            "1",
            "--home",
            self.home.root,
            "--json",
        ]
        environment = os.environ | {"AUTOFIX_SERVER_TOKEN": TOKEN}
        process = self.enter_context(subprocess.Popen(argv, stdout=subprocess.PIPE, env=environment, cwd=folder))
        self.callback(process.terminate)
        self.jobs = WrittenJobs(self.home, folder / "acme" / "prices")
        self.url = json.loads(process.stdout.readline())["url"]
        self.store = SharedStore(str(self.home.server / "ledger"))

    def publish(self, job):
        """The server does so too, within two seconds."""
        StatusPublisher(self.store).publish(job)
        return job

    @contextmanager
    def slot_taken(self):
        """Keep the slot busy with a job whose clone gets no answer. What waits for the slot meanwhile is dropped."""
        new_job = {"issue": "It hangs", "repoUrl": f"{self._forge_url}/acme/slow"}
        options = {"headers": {"Authorization": f"Bearer {TOKEN}"}, "trust_env": False, "timeout": PATIENCE_MS / 1000}
        httpx.post(f"{self.url}/api/jobs", json=new_job, **options).raise_for_status()
        with self._silent_forge.accept()[0]:
            try:
                yield
            finally:
                for job_id in self.store.jobs_with_commands():
                    for name in self.store.commands(job_id):
                        self.store.remove_command(name)

    def commands(self, job):
        return [(command.kind, command.text) for command in self.store.commands(job.id).values()]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with OneSlotServer(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="module")
def shared_tab(browser):
    expect.set_options(timeout=PATIENCE_MS)
    tab = browser.new_page()
    tab.set_default_timeout(PATIENCE_MS)
    tab.on("dialog", lambda dialog: dialog.accept())
    return tab


@pytest.fixture
def tab(shared_tab, server):
    faults = []

    def note(fault):
        faults.append(fault)

    shared_tab.on("pageerror", note)
    shared_tab.request.post(f"{server.url}/session", data={"token": TOKEN})
    shared_tab.goto(server.url)
    yield shared_tab
    shared_tab.unroute_all()
    shared_tab.remove_listener("pageerror", note)
    assert faults == []


def poll_now(tab):
    tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def row(tab, job):
    return tab.locator(f'#jobs a[href="#{job.id}"]')


def show(tab, server, job):
    server.publish(job)
    poll_now(tab)
    row(tab, job).click()
    expect(tab.locator("#job:visible #facts")).to_contain_text(job.id)
    return job


def button(tab, name):
    return tab.get_by_role("button", name=name)


def test_back_shows_the_earlier_job_with_its_own_report(tab, server):
    report = tab.frame_locator("#report").locator(".verdict span").last
    show(tab, server, server.jobs.offered("The proven one", CHALLENGED))
    expect(report).to_have_text("Proven")
    show(tab, server, server.jobs.offered("The doubtful one", REVIEWED))
    expect(report).to_have_text("Needs review")

    tab.evaluate("history.back()")

    expect(tab.locator("#title")).to_have_text("The proven one")
    expect(report).to_have_text("Proven")


def test_the_verdict_and_its_points_stand_in_the_list_at_the_top_and_beside_approve(tab, server, tmp_path):
    for verdict, gates in (("Proven", [CHALLENGED]), ("Tested", []), ("Needs review", [REVIEWED])):
        job = show(tab, server, server.jobs.offered("mean() of no numbers crashes", *gates))
        for place in (row(tab, job), tab.locator("#verdict"), tab.locator("#decision:has(#approve)")):
            expect(place).to_contain_text(verdict, ignore_case=True, use_inner_text=True)
            assert (REVIEWED.message in place.inner_text()) == (verdict == "Needs review")
    expect(tab.locator("#approve")).to_have_text("Approve and accept these points")
    tab.screenshot(path=tmp_path / "page.png", full_page=True)


def test_the_summary_is_rendered_and_hides_nothing(tab, server):
    hidden = [
        "<img src=x id=own>",
        "<!-- a secret -->",
        "[docs](https://example.com/else)",
        "[a]: https://example.com/b",
    ]
    show(tab, server, server.jobs.offered("Rendered", words="\n\n".join(["**Cause:** `len` was 0", *hidden])))

    summary = tab.locator("#summary")
    expect(summary.locator("strong").first).to_have_text("Cause:")
    expect(summary.get_by_role("cell", name="suite")).to_be_visible()
    assert summary.locator(".red").all_inner_texts()[-1].startswith("-    return sum")  # and no item of a list
    assert [text for text in hidden if text not in summary.inner_text()] == []
    assert (summary.locator("img, a").count(), "<details>" in summary.inner_text()) == (0, False)


def test_a_new_round_is_announced_and_the_old_report_is_marked(tab, server):
    job = show(tab, server, server.jobs.offered("Revised by a colleague"))
    expect(tab.locator("#old-report")).to_be_hidden()

    job.append(ev.RoundOpened())
    show(tab, server, job)
    expect(tab.locator("#old-report")).to_be_visible()
    server.jobs.offer(job, REVIEWED, words="The second try")
    show(tab, server, job)

    expect(tab.locator("#replaced")).to_be_visible()
    expect(tab.locator("#approval-title")).to_contain_text("Round 2")
    expect(button(tab, "Approve")).to_be_hidden()
    button(tab, "Show the new version").click()
    expect(button(tab, "Approve")).to_be_visible()
    expect(tab.locator("#summary")).to_contain_text("The second try")
    expect(tab.locator("#old-report")).to_be_hidden()


def test_a_job_at_its_cost_limit_goes_on_with_a_higher_one(tab, server):
    message = "The job has spent $5.20 of $5.00. `autofix resume --job ID --max-cost DOLLARS` allows more."
    job = server.jobs.blocked("Costly", "cost_limit", message)
    job.append(ev.Spent(usage=Usage(cost_usd=5.2)))
    show(tab, server, job)
    expect(tab.locator("#message")).to_have_text("The job has spent $5.20 of $5.00.")

    tab.get_by_label("New cost limit").fill("12.5")
    button(tab, "Resume").click()

    eventually(lambda: job.state().ended, 60)
    assert job.state().spec["settings"]["limits"]["max_cost"] == 12.5


def test_a_blocked_job_is_counted_and_takes_its_answer_on_the_page(tab, server):
    message = "The agent has a question:\nIs it 0? Or None?\nAnswer it: `autofix revise --job ID --feedback '...'`"
    job = show(tab, server, server.jobs.blocked("A question", "needs_info", message))
    expect(tab.locator("#counts")).to_contain_text(" 1 blocked")
    expect(tab.locator("#message")).to_have_text("The agent has a question: Is it 0? Or None?")

    with server.slot_taken():
        tab.get_by_label("Your answer").fill("It is 0.")
        button(tab, "Resume").click()
        expect(tab.locator("#pending")).to_contain_text("It is 0.")
        button(tab, "Cancel job").click()  # the job then takes in its commands, and starts no agent
        eventually(lambda: job.state().cancelled, 60)

    assert job.state().user_feedback == ["It is 0."]


def test_revise_says_what_waits_and_approve_and_cancel_wait_for_no_slot(tab, server):
    with server.slot_taken():
        approved = show(tab, server, server.jobs.offered("To approve"))
        button(tab, "Approve").click()
        eventually(lambda: approved.state().ended and not server.commands(approved), 60)

        show(tab, server, approved)
        tab.get_by_label("What should change?").fill("Add a docstring.")
        button(tab, "Revise").click()
        expect(row(tab, approved)).to_contain_text("revision requested")
        expect(tab.locator("#pending")).to_contain_text("Add a docstring.")

        button(tab, "Cancel job").click()
        expect(row(tab, approved)).to_contain_text("cancelled")


def test_a_double_click_sends_once(tab, server):
    job, held = show(tab, server, server.jobs.offered("Clicked twice")), []
    tab.route("**/messages", lambda route: held.append(route))
    with server.slot_taken():
        tab.get_by_label("What should change?").fill("Only once.")
        button(tab, "Revise").dblclick()
        expect(tab.locator("#job")).to_have_attribute("aria-busy", "true")
        while not held:
            tab.wait_for_timeout(20)
        held[0].continue_()
        expect(tab.locator("#pending")).to_be_visible()
        assert (len(held), server.commands(job)) == (1, [("revise", "Only once.")])


def test_an_error_and_the_buttons_stay_with_their_job(tab, server):
    other, job = server.publish(server.jobs.offered("The other")), show(tab, server, server.jobs.offered("Refused"))
    tab.get_by_label("What should change?").fill(" ")
    button(tab, "Revise").click()
    expect(tab.get_by_role("alert")).to_contain_text("The feedback is empty")

    held = []
    tab.route(f"**/api/jobs/{other.id}", lambda route: held.append(route))
    row(tab, other).click()
    expect(button(tab, "Approve")).to_be_hidden()  # while the other job loads
    expect(tab.get_by_role("alert")).to_be_hidden()
    tab.unroute_all()

    show(tab, server, job)
    tab.evaluate("location.hash = '0-gone'")
    expect(tab.get_by_role("alert")).to_contain_text("There is no job")
    expect(button(tab, "Approve")).to_be_hidden()


def test_typed_text_and_the_focus_are_kept(tab, server):
    job = show(tab, server, server.jobs.offered("Half typed"))
    tab.get_by_label("What should change?").fill("Please also")
    other = show(tab, server, server.jobs.offered("In between"))
    expect(tab.get_by_label("What should change?")).to_have_value("")
    show(tab, server, job)
    tab.reload()
    expect(tab.get_by_label("What should change?")).to_have_value("Please also")

    row(tab, other).focus()
    other.append(ev.Cancelled(reason=None))
    server.publish(other)
    newer = server.publish(server.jobs.offered("Newer"))
    poll_now(tab)
    expect(row(tab, newer)).to_be_visible()
    expect(row(tab, other)).to_contain_text("cancelled")
    expect(row(tab, other)).to_be_focused()


def test_signing_out_ends_the_session_for_a_copy_of_its_cookie_too(tab, server):
    show(tab, server, server.jobs.offered("Private"))
    cookies = tab.context.cookies()

    button(tab, "Sign out").click()

    expect(tab.get_by_label("Token")).to_be_visible()
    assert "Private" not in tab.content()
    tab.context.add_cookies(cookies)
    assert tab.request.get(f"{server.url}/api/jobs").status == 401
