"""Jobs an hour, from labelled issues on a real Gitea to drafts, through a real Temporal. The agent takes no time.

python -m benchmarks.speed.fleet [--issues N] [--workers N ...] [--jobs N]
"""

import argparse
import os
import resource
import tempfile
import time
from pathlib import Path

from tests.conftest import SECRET_RULES
from tests.support.gitea import Gitea
from tests.support.team import Team
from tests.support.tools import need


def measure(gitea: Gitea, folder: Path, issues: int, workers: int, jobs: int) -> str:
    with Team(gitea, folder, bugs=issues) as team:
        team.start_temporal()
        crew = [team.worker(f"worker-{number}", "--jobs", jobs) for number in range(workers)]
        team.wait_for(team.serve("--yes"), *crew)
        began, load_before = time.monotonic(), os.getloadavg()[0]
        for bug in range(1, issues + 1):
            team.label(bug)
        team.until(lambda: len(team.published()) == issues, seconds=600 * issues)
        seconds = time.monotonic() - began
        assert len(team.pulls()) == issues
        cpu = -_cpu_of_ended_children()
        for worker in crew:
            worker.terminate()
            worker.wait()
        cpu += _cpu_of_ended_children()
    stored = sum(path.stat().st_size for path in (folder / "storage").rglob("*") if path.is_file())
    return (
        f"| {workers} | {issues} | {seconds:.0f} s | {issues * 3600 / seconds:.0f} | {cpu / issues:.1f} s "
        f"| {stored / issues / 1000:.0f} kB | {load_before:.1f} to {os.getloadavg()[0]:.1f} |"
    )


def _cpu_of_ended_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--issues", type=int, default=10)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--jobs", type=int, default=1, help="for each worker at a time")
    wish = parser.parse_args()
    with tempfile.TemporaryDirectory() as forge, tempfile.TemporaryDirectory() as scratch:
        gitea, path = Gitea(need("gitea"), Path(forge)), os.environ["PATH"]
        Path(scratch, ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.com\n")
        os.environ.clear()
        os.environ |= {"HOME": scratch, "PATH": path, "LANG": "C.UTF-8", "KF_RULE_CACHE_DIR": str(SECRET_RULES)}
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
        print(f"| Workers | Issues | Time | Jobs an hour | CPU a job | Stored a job | Load, {os.cpu_count()} cores |")
        print("|---" * 7 + "|")
        try:
            gitea.start()
            for workers in wish.workers:
                folder = Path(tempfile.mkdtemp(dir=scratch))
                print(measure(gitea, folder, wish.issues, workers, wish.jobs), flush=True)
        finally:
            gitea.stop()


if __name__ == "__main__":
    main()
