"""Time the same work through the command line, MCP and the server, on a small and a large input.

python -m benchmarks.speed.interfaces FOLDER
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import httpx
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from autofix.jobs.catalog import new_id
from autofix.server.job_status import JobDetail, save_status
from autofix.server.shared_store import SharedStore
from benchmarks.speed.scale import autofix, generated

TIMES = 3
FILES, JOBS = (10, 10_000), (10, 10_000)
TOKEN = "the-token-of-the-benchmark-server"


def report(label: str, call: Callable[[], object]) -> None:
    """Print how long the first call takes, and the median of the next ones."""
    seconds = []
    for _ in range(1 + TIMES):
        started = time.monotonic()
        call()
        seconds.append(time.monotonic() - started)
    print(f"{label:<52}{seconds[0]:8.3f}{median(seconds[1:]):8.3f}", flush=True)


def command_line(repo: Path, size: str) -> None:
    def run(*arguments: str) -> dict[str, object]:
        answer = autofix(repo, *arguments).answer
        assert "error" not in answer, answer
        return answer

    report(f"command line, verify, {size}", partial(run, "verify", "--base=main"))
    job = str(run("verify", "--base=main")["jobId"])
    report(f"command line, start until the first task, {size}", partial(run, "start", "half(3) is 1", "--continue"))
    for command in ("diff", "log", "report"):
        report(f"command line, {command}, {size}", partial(run, command, "--job", job))


def over_mcp(repo: Path, size: str) -> None:
    argv = ["-m", "autofix", "mcp", "--wait=600", "--home", str(repo.with_name("home"))]
    client = Client(StdioServerParameters(command=sys.executable, args=argv, env={**os.environ}))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):

        def call(tool: str, **arguments: object) -> dict[str, object]:
            result = portal.call(client.call_tool, tool, arguments)
            assert not result.is_error, result.content
            return dict(result.structured_content)

        verify = partial(call, "verify", source_path=str(repo), base="main", no_challenge=True)
        report(f"MCP, verify, {size}", verify)
        job = verify()["jobId"]
        report(f"MCP, start until the first task, {size}", partial(call, "start", source_path=str(repo), issue="half"))
        for tool in ("status", "next", "diff"):
            report(f"MCP, {tool}, {size}", partial(call, tool, job_id=job))


def over_http(home: Path, jobs: int) -> None:
    store = SharedStore(str(home / "server/ledger"))
    for number in range(jobs):
        save_status(store, last := JobDetail(job_id=new_id(), title=f"Issue {number}", source="here", state="ended"))
    (home / "config.yml").write_text('agent: {command: ["true"]}\n')  # no job runs, but a server needs an agent
    argv = [sys.executable, "-m", "autofix", "serve", "--port=0", "--json", "--home", str(home)]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, env=os.environ | {"AUTOFIX_SERVER_TOKEN": TOKEN}) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with closing(httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120)) as client:
                paths = {"the list": "/api/jobs", "one job": f"/api/jobs/{last.job_id}", "metrics": "/metrics"}
                for name, path in paths.items():
                    report(f"server, {name}, {jobs:,} jobs", lambda path=path: client.get(path).raise_for_status())
        finally:
            server.terminate()


def main(folder: Path) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"{'Seconds':<52}   first   again")
    for files in FILES:
        repo = generated(folder / f"files-{files}", files=files)
        subprocess.run(["git", "switch", "--quiet", "--force", "fix"], cwd=repo, check=True)
        for interface in (command_line, over_mcp):
            interface(repo, f"{files:,} files")
    for jobs in JOBS:
        over_http(folder / f"server-{jobs}", jobs)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
