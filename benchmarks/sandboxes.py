"""Check that `landlock-ports` gives the same results as bubblewrap, for a user like those whom it is meant for.

python -m benchmarks.sandboxes FOLDER [--only PART ...] [--short]

That user is not root, has the usual dotfiles, keeps autofix in its usual folders, and has a TMPDIR as long as a Mac's.
A part is an ecosystem's contract suite or a bug of the corpus. Results are kept in FOLDER, so a run can go on where it
stopped. Started as root, this installs autofix into FOLDER with the system's Python, and runs the parts as `nobody`.
"""

import argparse
import json
import os
import pwd
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from autofix.host import files
from autofix.host.home import Home
from autofix.host.tools import SYSTEM_PATH, network_variables
from benchmarks.corpus import run as corpus
from tests.support.ordinary_user import mac_temp, write_dotfiles

ROOT = Path(__file__).parents[1]
SANDBOXES = ("bubblewrap", "landlock-ports")
_NODE = "tests/ecosystems/node/test_runners.py"
SUITES = {
    "python": "tests/ecosystems/python/test_contract.py::TestPython",
    **{name.lower(): f"{_NODE}::Test{name}" for name in ("NodeTest", "Jest", "Vitest", "Mocha", "Tape", "Tap")},
    "managers": "tests/ecosystems/node/test_install.py::test_a_locked_workspace_with_a_private_package",
    "go": "tests/ecosystems/test_go.py::TestGo",
    "rust": "tests/ecosystems/test_rust.py::TestRust",
    "maven": "tests/ecosystems/test_junit.py::TestMaven",
    "dart": "tests/ecosystems/flutter/test_dart.py::TestDart",
}
SHORT = {"short": "tests/lab/test_ordinary_user.py"}
BUGS = corpus.cases()
Results = dict[str, str]


def run_suite(tests: str, sandbox: str, folder: Path) -> Results:
    report = folder / "report.xml"
    argv = [sys.executable, "-m", "pytest", tests, "-m", "", f"--basetemp={folder / 'pytest'}", f"--junitxml={report}"]
    with (folder / "pytest.log").open("w") as log:
        env = os.environ | {"AUTOFIX_TEST_SANDBOX": sandbox}
        subprocess.run([*argv, "-p", "no:cacheprovider"], cwd=ROOT, env=env, stdout=log, stderr=log, check=False)
    outcomes = ("failure", "error", "skipped")
    return {
        case.attrib["name"]: next((child.tag for child in case if child.tag in outcomes), "passed")
        for case in ElementTree.parse(report).iter("testcase")
    }


def run_bug(name: str, sandbox: str, folder: Path) -> Results:
    shutil.copytree(corpus.ready(BUGS[name], folder.parents[1] / "corpus"), folder / name)
    write_dotfiles(folder / "user")
    os.environ["HOME"] = str(folder / "user")
    home = Home.locate()
    files.write_atomically(home.config_file, f"sandbox: {sandbox}\n")
    try:
        result = corpus.run_case(BUGS[name], folder, own_home=False)
    finally:
        for outside in (home.copies, home.workspaces):
            files.remove(outside)
    (folder / "why.log").write_text(result.why)
    return {"verdict": result.verdict}


def results_of(part: str, sandbox: str, top: Path) -> Results:
    folder = top / sandbox / part
    if not (kept := folder / "results.json").exists():
        files.remove(folder)
        folder.mkdir(parents=True)
        found = run_bug(part, sandbox, folder) if part in BUGS else run_suite((SUITES | SHORT)[part], sandbox, folder)
        kept.write_text(json.dumps(found))
    return dict(json.loads(kept.read_bytes()))


def problems(first: Results, second: Results) -> list[str]:
    """List what differs, and what went wrong in both: two runs that fail alike show nothing."""
    pairs = {name: (first.get(name, "missing"), second.get(name, "missing")) for name in first | second}
    if not any(pair[0] in ("passed", "tested") for pair in pairs.values()):
        return [f"nothing passed under {SANDBOXES[0]}"]
    good = [(outcome, outcome) for outcome in ("passed", "skipped", "tested")]
    return [f"{name}: {pair[0]} and {pair[1]}" for name, pair in pairs.items() if pair not in good]


def compare(parts: list[str], folder: Path) -> int:
    os.environ["TMPDIR"] = str(mac_temp(folder))
    differing = 0
    for part in parts:
        first, second = (results_of(part, sandbox, folder) for sandbox in SANDBOXES)
        found = problems(first, second)
        counts = ", ".join(f"{list(first.values()).count(each)} {each}" for each in sorted(set(first.values())))
        print(f"{part:<36}{'DIFFERS' if found else 'agrees':<9}{counts}", *found, sep="\n    ", flush=True)
        differing += bool(found)
    print(f"{len(parts) - differing} of {len(parts)} parts agree. The logs are in {folder}.")
    return int(bool(differing))


def compare_as_nobody(parts: list[str], folder: Path) -> int:
    """Give `nobody` copies of what lies in root's home, which stays closed, and run the comparison as that user."""
    user, code, own = pwd.getpwnam("nobody"), folder / "autofix", folder / "runs"
    files.remove(code)
    for name in ("src", "tests", "benchmarks", ".tools/secret-rules"):
        with suppress(FileNotFoundError):
            shutil.copytree(ROOT / name, code / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, code)
    python = folder / "venv/bin/python"
    if not python.exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--python=/usr/bin/python3", folder / "venv"], check=True)
        packages = [f"--constraint={ROOT / 'requirements-dev.txt'}", "--editable", code, "pytest"]
        subprocess.run([*uv, "pip", "install", f"--python={python}", *packages], check=True)
    for name in BUGS.keys() & parts:
        corpus.ready(BUGS[name], own / "corpus")
    write_dotfiles(own / "user")
    for place in (code, own):
        subprocess.run(["chown", "-R", "--no-dereference", f"{user.pw_uid}:{user.pw_gid}", place], check=True)
    open_to_all = [place for place in os.environ["PATH"].split(os.pathsep) if not Path(place).is_relative_to("/root")]
    path = os.pathsep.join([str(python.parent), *_rust(folder), *open_to_all, *SYSTEM_PATH])
    env = {"PATH": path, "HOME": str(own / "user"), "LANG": "C.UTF-8", "CI": "true", **network_variables()}
    env |= {"KF_RULE_CACHE_DIR": str(code / ".tools/secret-rules"), "PYTHONPYCACHEPREFIX": str(own / "bytecode")}
    argv = [python, "-m", "benchmarks.sandboxes", own, "--only", *parts]
    return subprocess.run(argv, cwd=code, env=env, user=user.pw_uid, group=user.pw_gid, extra_groups=[]).returncode


def _rust(folder: Path) -> list[str]:
    """Return the folder with the programs of a copy of Rust, which rustup installs into the home folder."""
    if shutil.which("rustup") and not (folder / "rust").exists():
        sysroot = Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip())
        for name in ("bin", "lib"):
            shutil.copytree(sysroot / name, folder / "rust" / name, copy_function=_link_or_copy)
    return [str(folder / "rust/bin")]


def _link_or_copy(original: str, copy: str) -> None:
    try:
        os.link(original, copy)
    except OSError:
        shutil.copy(original, copy)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="for the installation and the results; every user must reach it")
    parser.add_argument("--only", nargs="+", metavar="PART", choices=[*SUITES, *SHORT, *BUGS], help="%(choices)s")
    parser.add_argument("--short", action="store_true", help="only a few small projects that once failed")
    options = parser.parse_args()
    parts = options.only or list(SHORT if options.short else SHORT | SUITES | BUGS)
    options.folder.mkdir(parents=True, exist_ok=True)
    return (compare if os.getuid() else compare_as_nobody)(parts, options.folder.resolve())


if __name__ == "__main__":
    sys.exit(main())
