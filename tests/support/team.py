"""A real `autofix serve`, real workers and a real Temporal dev server, each a process with a home of its own."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import httpx

from tests.support import backlog
from tests.support.tools import need

TOKEN, SECRET = "the token of the test server", "the secret of the test webhooks"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Team(ExitStack):
    """Around one repository on a real Gitea, whose webhooks go to the server."""

    def __init__(self, gitea, folder, bugs):
        super().__init__()
        self.gitea, self.folder, self.port = gitea, folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.repository = gitea.add_repository(backlog.project(bugs), private=True)
        self.route = f"/repos/{self.repository.path}"
        hook = {"url": f"{self.url}/webhooks/gitea", "content_type": "json", "secret": SECRET}
        events = ["issues", "issue_comment", "pull_request", "pull_request_review", "status"]
        gitea.api("POST", f"{self.route}/hooks", type="gitea", active=True, config=hook, events=events)
        headers = {"Authorization": f"Bearer {TOKEN}"}
        self.api = self.enter_context(httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False))
        self.temporal, self._shared = None, ()

    def start_temporal(self):
        self._program, port = need("temporal"), free_port()
        self.temporal = f"127.0.0.1:{port}"
        self._shared = ("--temporal", self.temporal, "--storage", self.folder / "storage")
        options = ("--headless", "--ip", "127.0.0.1", "--port", port)

        def is_up():
            """It prints its address once it serves. On a busy machine it may give up before that."""
            argv = [self._program, "server", "start-dev", *options]
            process = self._spawn("temporal", argv, os.environ)
            return any(str(port).encode() in line for line in process.stdout)

        self.until(is_up)

    def ask_temporal(self, *words):
        argv = [self._program, *words, "--address", self.temporal, "--output", "json"]
        return subprocess.run(argv, capture_output=True, text=True).stdout

    def serve(self, *options):
        secrets = {"AUTOFIX_SERVER_TOKEN": TOKEN, "AUTOFIX_WEBHOOK_SECRET": SECRET}
        return self._autofix("server", ["serve", "--port", self.port, *options], secrets)

    def worker(self, name, *options, **variables):
        return self._autofix(name, ["worker", *options], variables)

    def wait_for(self, *processes):
        """Each prints one line when it is ready."""
        for process in processes:
            said = json.loads(process.stdout.readline() or '{"error": "It has ended."}')
            assert "error" not in said, (said, self.logs())

    def label(self, bug):
        number = self.gitea.add_issue(self.repository, *backlog.issue(bug))
        self.gitea.add_label(self.repository, number, "autofix")
        return number

    def jobs(self):
        return self.api.get("/api/jobs").raise_for_status().json()["jobs"]

    def job(self, job_id):
        return self.api.get(f"/api/jobs/{job_id}").raise_for_status().json()

    def pulls(self):
        pages = (self.gitea.api("GET", f"{self.route}/pulls?state=all&page={page}") for page in range(1, 10_000))
        return [pull for page in iter(pages.__next__, []) for pull in page]

    def until(self, condition, seconds=600):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, self.logs()
            time.sleep(0.5)
        return value

    def published(self):
        """Fails at once if a job has stopped short."""
        jobs = self.jobs()
        assert not [job for job in jobs if job["state"] == "blocked" or job["isVoid"]], self.logs()
        return [job for job in jobs if job["state"] == "ended" and job["pullRequestUrl"]]

    def logs(self):
        said = [f"{log.name}:\n{log.read_text()[-3000:]}" for log in self.folder.glob("*.log")]
        with suppress(httpx.HTTPError):
            said += [json.dumps(job) for job in self.jobs()]
        return "\n".join(said)

    def _autofix(self, name, words, variables):
        home = self.folder / name
        home.mkdir(exist_ok=True)
        settings = {
            "forges": {self.gitea.site.url: "gitea"},
            "publish_to": [self.repository.url],
            "agent": {"command": backlog.agent_command(self.folder), "challenge": False},
            "agent_access": {"write": [str(self.folder)]},
        }
        (home / "config.yml").write_text(json.dumps(settings))
        account = {"GITEA_HOST": self.gitea.site.host, "GITEA_TOKEN": self.gitea.tokens["maintainer"]}
        argv = [sys.executable, "-m", "autofix", *words, *self._shared, "--home", home, "--json"]
        return self._spawn(name, argv, {**os.environ, **account, **variables})

    def _spawn(self, name, argv, environment):
        with (self.folder / f"{name}.log").open("a") as log:
            options = {"env": environment, "cwd": self.folder, "stdin": subprocess.DEVNULL, "stderr": log}
            process = self.enter_context(subprocess.Popen(list(map(str, argv)), stdout=subprocess.PIPE, **options))
        self.callback(process.kill)
        return process
