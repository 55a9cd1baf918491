"""autofix's own time and memory on generated repositories, and when it is polled.

python -m benchmarks.speed.scale FOLDER [polls feedback files tests output]
"""

import itertools
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

POLLS = 15
BUG, FIX = "def half(number):\n    return number // 2\n", "def half(number):\n    return number / 2\n"
NEW_TEST = "from maths import half\n\n\ndef test_odd():\n    assert half(3) == 1.5\n"
LOUD_TEST = """import os


def test_loud(capfd):
    with capfd.disabled():
        for _ in range(1024):
            os.write(1, (b"x" * 1023 + b"\\n") * 1024)
"""
WRONG_AGENT = """import json, os, pathlib, time
now = time.time()
print(now, file=open({starts!r}, "a"))
if json.load(open(os.environ["AUTOFIX_TASK_FILE"]))["kind"] == "reproduce":
    pathlib.Path("tests/test_odd.py").write_text({test!r})
else:
    pathlib.Path("maths.py").write_text({bug!r}.replace("// 2", f"// 2 * {{now}} // {{now}}"))
"""
# Runs autofix, and reports what its own process used: not its tests, and not git.
MEASURED = """
import atexit, resource, sys
def report():
    used = resource.getrusage(resource.RUSAGE_SELF)
    peak = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
    print("\\n", used.ru_utime + used.ru_stime, int(peak) / 1024, file=sys.stderr)
atexit.register(report)
from autofix.__main__ import main
main()
"""


@dataclass(frozen=True)
class Measured:
    answer: dict[str, object]
    seconds: float
    cpu_seconds: float
    megabytes: float


def autofix(repo: Path, *arguments: str) -> Measured:
    started = time.monotonic()
    argv = [sys.executable, "-c", MEASURED, *arguments, "--json", "--home", str(repo.with_name("home"))]
    done = subprocess.run(argv, cwd=repo, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    cpu_seconds, megabytes = map(float, done.stderr.split()[-2:])
    return Measured(json.loads(done.stdout), time.monotonic() - started, cpu_seconds, megabytes)


def generated(repo: Path, files: int = 0, tests: int = 10, more: dict[str, str] | None = None) -> Path:
    """The bug on `main`, and its test and fix on `fix`."""
    rows = "import pytest\nfrom maths import half\n\n\n@pytest.mark.parametrize('n', range({}))\n"
    rows += "def test_even(n):\n    assert half(2 * n) == n\n"
    base = {"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\ntestpaths = ["tests"]\n', "maths.py": BUG}
    base |= {f"tests/test_{number}.py": rows.format(min(tests, 100)) for number in range(max(tests // 100, 1))}
    base |= {f"data/{number // 100}/{number}.txt": f"{number}\n" for number in range(files)} | (more or {})
    stream = ""
    for branch, contents in (("main", base), ("fix", {"maths.py": FIX, "tests/test_odd.py": NEW_TEST})):
        stream += f"commit refs/heads/{branch}\ncommitter bench <bench@example.com> 0 +0000\ndata 4\nWork\n"
        stream += "from refs/heads/main\n" * (branch == "fix")
        stream += "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in contents.items())
    shutil.rmtree(repo, ignore_errors=True)
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", repo], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo, input=stream, text=True, check=True)
    return repo


def verified(label: str, repo: Path) -> None:
    autofix(repo, "verify", "--base=main", "--head=fix")  # makes the check copies
    for known in repo.with_name("home").glob("cache/copies/*/bases"):
        shutil.rmtree(known)
    it = autofix(repo, "verify", "--base=main", "--head=fix")
    own = f"{it.cpu_seconds:.1f} s of CPU and {it.megabytes:.0f} MB in autofix"
    print(f"{label:<22}{it.answer.get('verdict', it.answer)}, {it.seconds:.1f} s in all; {own}", flush=True)


def polls(folder: Path) -> None:
    """`status` and `next` where no stage has to run: the first call after a change, and a repeated one."""
    repo, jobs = generated(folder / "polled"), folder / "home/jobs"
    waiting = str(autofix(repo, "start", "half(3) is 1", "--ignore-dirty", "--continue").answer["jobId"])
    ended = str(autofix(repo, "verify", "--base=main", "--head=fix").answer["jobId"])
    for number in range(10_000):
        (jobs / f"200101-000000-{number:06x}").mkdir(exist_ok=True)
        shutil.copy(jobs / waiting / "events.sqlite", jobs / f"200101-000000-{number:06x}")

    def forget_answers(job: str) -> None:
        """Do to the cached answers what a change of the job does."""
        for cached in (jobs / job).glob("last-*.json"):
            cached.unlink()

    program = Path(sys.executable).with_name("autofix")
    for (state, job), command in itertools.product({"waiting": waiting, "ended": ended}.items(), ("status", "next")):
        argv = (program, command, "--job", job, "--json", "--home", folder / "home")
        rounds = []
        for _ in range(POLLS):
            forget_answers(job)
            rounds.append((_seconds(sys.executable, "-c", "pass"), _seconds(*argv), _seconds(*argv)))
        bare, first, again = map(statistics.median, zip(*rounds, strict=True))
        forget_answers(job)
        megabytes = autofix(repo, command, "--job", job).megabytes
        print(
            f"{f'{command}, {state}':<22}after a change {first * 1000:.0f} ms ({first / bare:.1f} times Python's "
            f"{bare * 1000:.0f} ms), {megabytes:.0f} MB; again {again * 1000:.0f} ms ({again / bare:.1f} times)",
            flush=True,
        )


def _seconds(*argv: str | Path) -> float:
    started = time.monotonic()
    subprocess.run(argv, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started


def feedback(folder: Path) -> None:
    """From one start of an agent to the next, when its repair is wrong and the suite takes a while."""
    repo, starts = generated(folder / "wrong", tests=2_000), folder / "starts"
    starts.write_text("")
    (folder / "agent.py").write_text(WRONG_AGENT.format(starts=str(starts), test=NEW_TEST, bug=BUG))
    agent = shlex.join([sys.executable, str(folder / "agent.py")])
    os.environ["AUTOFIX_AGENT_WRITE"] = str(starts)
    autofix(repo, "fix", "half(3) is 1", "--ignore-dirty", "--no-challenge", "--attempts=6", "--agent-command", agent)
    repairs = [float(line) for line in starts.read_text().split()][1:]
    waits = [later - earlier for earlier, later in itertools.pairwise(repairs)]
    print(f"{'a wrong repair':<22}goes back after {statistics.median(waits):.1f} s, the median of {len(waits)}")


def main(folder: Path, parts: list[str]) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if "polls" in parts:
        polls(folder)
    if "feedback" in parts:
        feedback(folder)
    for count in (10_000, 100_000) if "files" in parts else ():
        verified(f"{count:,} files", generated(folder / f"files-{count}", files=count))
    for count in (2_000, 20_000) if "tests" in parts else ():
        verified(f"{count:,} tests", generated(folder / f"tests-{count}", tests=count))
    if "output" in parts:
        verified("a test prints 1 GB", generated(folder / "output", more={"tests/test_loud.py": LOUD_TEST}))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["polls", "feedback", "files", "tests", "output"])
