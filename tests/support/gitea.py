"""A real Gitea on loopback. Ask for the `gitea` fixture in a test that is marked slow."""

import base64
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest

from autofix.contracts.forges import ForgeSite, Repository
from tests.support.repos import content_of
from tests.support.tools import need

USERS = ("maintainer", "reviewer", "outsider")
"""The first owns every repository, the second may write to it, and the third may only read."""
PASSWORD = "a password for tests"
NOBODY = 65534
SETTINGS = """
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 3
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 120
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""
WORKFLOW = "on: push\njobs:\n  unit:\n    runs-on: tests\n    steps:\n      - run: make test\n"


@pytest.fixture(scope="session")
def gitea():
    program = need("gitea")
    # Gitea refuses to run as root, and no other user can enter pytest's folders.
    folder = Path(tempfile.mkdtemp(prefix="autofix-gitea-"))
    server = Gitea(program, folder)
    try:
        server.start()
        yield server
    finally:
        server.stop()
        shutil.rmtree(folder, ignore_errors=True)


def eventually(question, seconds=120):
    """Gitea does much of its work in queues."""
    deadline = time.monotonic() + seconds
    while not (answer := question()):
        assert time.monotonic() < deadline, "Gitea did not get there in time"
        time.sleep(0.2)
    return answer


class Gitea:
    def __init__(self, program, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.site = ForgeSite(kind="gitea", url=f"http://127.0.0.1:{port}")
        self.tokens = {}
        self._numbers = itertools.count(1)
        self._process = None
        self._client = httpx.Client(base_url=self.site.url, timeout=120, trust_env=False)
        self._command = [program, "--config", folder / "app.ini"]
        self._log = folder / "output.log"
        self._options = {"cwd": folder, "env": {"HOME": str(folder), "PATH": os.defpath, "USER": "git"}}
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=port))
        if os.geteuid() == 0:
            self._options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            for path in (folder, folder / "app.ini"):
                os.chown(path, NOBODY, NOBODY)

    def start(self):
        self._run("migrate")
        account = ("--username=admin", f"--password={PASSWORD}", "--email=admin@example.com")
        self._run("admin", "user", "create", "--admin", *account)
        with self._log.open("w") as log:
            self._process = subprocess.Popen([*self._command, "web"], stdout=log, stderr=log, **self._options)
        eventually(self._is_up, seconds=600)
        for user in USERS:
            account = {"username": user, "password": PASSWORD, "email": f"{user}@example.com"}
            account["must_change_password"] = False
            self._client.post("/api/v1/admin/users", json=account, auth=("admin", PASSWORD)).raise_for_status()
            grant = {"name": "tests", "scopes": ["all"]}
            answer = self._client.post(f"/api/v1/users/{user}/tokens", json=grant, auth=(user, PASSWORD))
            self.tokens[user] = answer.raise_for_status().json()["sha1"]

    @property
    def pid(self):
        return self._process.pid

    def stop(self):
        self._client.close()
        if self._process:
            self._process.kill()
            self._process.wait()

    def _run(self, *args):
        done = subprocess.run([*self._command, *args], capture_output=True, text=True, **self._options)
        assert done.returncode == 0, done.stdout + done.stderr

    def _is_up(self):
        assert self._process.poll() is None, self._log.read_text()
        with suppress(httpx.TransportError):
            return self._client.get("/api/healthz").is_success

    def sign_in(self, monkeypatch, user="maintainer"):
        monkeypatch.setenv("GITEA_HOST", self.site.host)
        monkeypatch.setenv("GITEA_TOKEN", self.tokens[user])

    def api(self, method, route, by="maintainer", upload=None, **body):
        headers = {"Authorization": f"token {self.tokens[by]}"}
        answer = self._client.request(method, f"/api/v1{route}", json=body or None, files=upload, headers=headers)
        assert answer.is_success, f"{method} {route}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def add_empty_repository(self, private=False):
        name = f"project-{next(self._numbers)}"
        self.api("POST", "/user/repos", name=name, default_branch="main", private=private)
        return Repository(site=self.site, path=f"maintainer/{name}")

    def add_repository(self, files=None, private=False):
        repository = self.add_empty_repository(private)
        self.api("PUT", f"/repos/{repository.path}/collaborators/reviewer", permission="write")
        self.commit(repository, files or {"app.py": "one\ntwo\nthree\n"})
        return repository

    def commit(self, repository, files, **where):
        """`branch=` commits to a branch, and `new_branch=` starts one."""
        changes = [
            {"operation": "upload", "path": path, "content": base64.b64encode(content_of(content)).decode()}
            for path, content in files.items()
        ]
        route = f"/repos/{repository.path}/contents"
        return self.api("POST", route, repository.owner, files=changes, message="Change", **where)["commit"]["sha"]

    def add_branch(self, repository, branch, workflow=False):
        files = {"app.py": f"{branch}\n2\n3\n"} | ({".gitea/workflows/ci.yml": WORKFLOW} if workflow else {})
        commit = self.commit(repository, files, new_branch=branch)
        eventually(lambda: self.has_branch(repository, branch))
        return commit

    def has_branch(self, repository, branch):
        return self._client.get(f"/api/v1/repos/{repository.path}/branches/{quote(branch)}").is_success

    def add_issue(self, repository, title, body):
        return self.api("POST", f"/repos/{repository.path}/issues", title=title, body=body)["number"]

    def add_label(self, repository, number, name):
        route = f"/repos/{repository.path}"
        if all(label["name"] != name for label in self.api("GET", f"{route}/labels")):
            self.api("POST", f"{route}/labels", name=name, color="#cc0000")
        self.api("POST", f"{route}/issues/{number}/labels", labels=[name])

    def add_comment(self, repository, number, body, by="maintainer"):
        self.api("POST", f"/repos/{repository.path}/issues/{number}/comments", by, body=body)

    def attach(self, repository, number, name, content):
        route = f"/repos/{repository.path}/issues/{number}/assets"
        link = self.api("POST", route, upload={"attachment": (name, content)})["uuid"]
        self.add_comment(repository, number, f"![{name}](/attachments/{link})")

    def pulls(self, repository):
        return self.api("GET", f"/repos/{repository.path}/pulls?state=all")

    def close_pull(self, repository, number):
        self.api("PATCH", f"/repos/{repository.path}/pulls/{number}", state="closed")

    def set_check(self, repository, commit, name, state, summary=""):
        """Post a status as a CI system would."""
        states = {"passed": "success", "failed": "failure", "running": "pending", "needs_person": "warning"}
        status = states.get(state, state)
        self.api("POST", f"/repos/{repository.path}/statuses/{commit}", context=name, state=status, description=summary)

    def fail_job(self, repository, pull, log):
        """Speak the runner's protocol, so that Gitea itself stores the log and posts the status."""
        token = self.api("POST", f"/repos/{repository.path}/actions/runners/registration-token")["token"]

        def call(method, headers=None, **body):
            answer = self._client.post(f"/api/actions/runner.v1.RunnerService/{method}", json=body, headers=headers)
            assert answer.is_success, answer.text
            return answer.json()

        runner = call("Register", name="tests", token=token, labels=["tests"])["runner"]
        signed = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}
        task = eventually(lambda: call("FetchTask", signed).get("task"))["id"]
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        rows = [{"time": now, "content": line} for line in log.splitlines()]
        call("UpdateLog", signed, taskId=task, index=0, rows=rows, noMore=True)
        call("UpdateTask", signed, state={"id": task, "result": "RESULT_FAILURE", "stoppedAt": now})

    def add_review_comment(self, repository, number, body, by, path="app.py", line=1, resolved=False):
        route = f"/repos/{repository.path}/pulls/{number}/reviews"
        comments = [{"path": path, "new_position": line, "body": body}]
        review = self.api("POST", route, by, event="COMMENT", comments=comments)
        if resolved:
            self._resolve(repository, self.api("GET", f"{route}/{review['id']}/comments")[0]["id"])

    def _resolve(self, repository, comment):
        """Only the web page can."""
        with httpx.Client(base_url=self.site.url, timeout=120, trust_env=False, follow_redirects=True) as browser:
            browser.post("/user/login", data={"user_name": "maintainer", "password": PASSWORD}).raise_for_status()
            form = {"_csrf": browser.cookies["_csrf"], "origin": "diff", "action": "Resolve", "comment_id": comment}
            browser.post(f"/{repository.path}/issues/resolve_conversation", data=form).raise_for_status()
