"""Do without a development tool that cannot be downloaded, if the tests have no use for it."""

import json
import re
from collections.abc import Container
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.node.managers import choose_manager
from autofix.ecosystems.node.packages import MANIFEST, NodePackage
from autofix.ecosystems.node.plan import NodePlan
from autofix.ecosystems.node.roles import SCRIPT
from autofix.host import files
from autofix.host.parsing import parse_object, read_object, table

# npm's words for a repository that it cannot reach, and for a version that is gone. A grant helps with neither.
_UNOBTAINABLE = re.compile(r"^npm (error|ERR!) (command git |code ETARGET)", re.M)
# Every manager names the address of a locked version that the registry no longer has.
_GONE = re.compile(r"^(?=.*\b404\b|.*_404).*?/((?:@[\w.-]+/)?[\w.-]+)/-/\S+\.tgz", re.M)
_GONE_FOR_YARN = re.compile(r"│ ((?:@[\w.-]+/)?[\w.-]+)@npm:.*\n.{0,50}Response Code: 404")
# OWNER/NAME in the address of a git repository, or of its archive.
_REPOSITORY = re.compile(r"[/:]([\w.-]{1,100}/[\w.-]{1,100}?)(?:\.git\b|/tar\.gz/)")
_UNKNOWN_HOST = re.compile(r"ENOTFOUND ([\w.-]+)")
# The lock files of pnpm and Yarn list each package's needs, indented, under a line that begins with NAME@.
_LOCK_LINE = re.compile(r"""^ {0,2}['"]?/?(?P<package>@?[\w./-]+)@|^ {4,6}['"]?(?P<need>@?[\w./-]+)['"]?:? \S""", re.M)
_NOT_RUN_BY_TESTS = re.compile(r"(^|[/.])(bench(marks?)?|demos?|examples?|docs?|website)[/.](?!test|spec)")
# Both are NAME@VERSION. A package that could not be fetched has no version.
_PLACED = re.compile(r"placeDep \S+ (?P<package>\S+) \w+ for: (?P<asker>\S*) want: ")


def log_folder(checkout: SandboxedCheckout) -> Path:
    return checkout.temp / "npm-logs"


def leave_out_unobtainable(checkout: SandboxedCheckout, top: NodePackage, plan: NodePlan, output: str) -> list[str]:
    """Remove such tools from the copy's manifests, which are restored after set-up, and return their names."""
    gone = {*_GONE.findall(output), *_GONE_FOR_YARN.findall(output)} | _from_repositories(top, output)
    if not gone and not _UNOBTAINABLE.search(output):
        return []
    paths = [checkout.tree / package.path(MANIFEST) for package in (top, *top.members)]
    manifests = {path: read_object(path) for path in paths if files.is_plain(path)}
    wanted = {name for manifest in manifests.values() for name in table(manifest, "devDependencies")}
    wanted -= {member.name for member in top.members}
    log = "".join(file.read_text(errors="replace") for file in log_folder(checkout).glob("*.log"))
    files.remove(log_folder(checkout))
    needing = _needing_the_unobtainable(log, wanted) | (_with_dependants(top, gone) & wanted)
    left_out = needing - _named_by_tests(top, plan)
    for path, manifest in manifests.items():
        if left_out & (tools := table(manifest, "devDependencies")).keys():
            manifest["devDependencies"] = {name: version for name, version in tools.items() if name not in left_out}
            files.write_atomically(path, json.dumps(manifest))
    return sorted(left_out)


def _from_repositories(top: NodePackage, output: str) -> set[str]:
    """Name the packages that pnpm's or Yarn's lock file takes from a repository or host that the failure names."""
    repositories = {*_REPOSITORY.findall(output), *(f"//{host}/" for host in _UNKNOWN_HOST.findall(output))}
    lines = top.text(choose_manager(top).lock_file or MANIFEST).splitlines() if repositories else []
    entries = (_LOCK_LINE.match(line) for line in lines if any(name in line for name in repositories))
    return {entry["package"] for entry in entries if entry and entry["package"]}


def _needing_the_unobtainable(log: str, tools: Container[str]) -> set[str]:
    """Find the tools that need a package that npm could not get. Its error names only the first; its log has all."""
    asked_by = {found["package"]: found["asker"] for found in _PLACED.finditer(log)}
    pending = [package for package in asked_by if package.endswith("@")]
    needing = set()
    while pending:
        package = pending.pop()
        if (name := package.rpartition("@")[0]) in tools:
            needing.add(name)
        elif package in asked_by:
            pending.append(asked_by.pop(package))
    return needing


def _with_dependants(top: NodePackage, names: set[str]) -> set[str]:
    """Add every package that needs one of these, according to the lock file."""
    needs: list[tuple[str, str]] = []
    lock = top.text(choose_manager(top).lock_file or MANIFEST)
    for folder, entry in parse_object(lock).get("packages", {}).items():
        needs += [(folder.rpartition("node_modules/")[2], need) for need in entry.get("dependencies", ())]
    package = ""
    for line in _LOCK_LINE.finditer(lock):
        package = line["package"] or package
        needs.append((package, line["need"]))
    while more := {package for package, need in needs if need in names} - names:
        names = names | more
    return names


def _named_by_tests(top: NodePackage, plan: NodePlan) -> set[str]:
    steps = (*plan.builds, *plan.preparation, *(invocation.step for invocation in plan.invocations))
    words = {part for step in steps for word in step.argv for part in (word, word.partition("/")[0])}
    for path in top.tree.under(top.folder):
        if re.search(f"{SCRIPT}$", path) and not _NOT_RUN_BY_TESTS.search(path):
            words.update(re.findall(r"""['"]((?:@[\w.-]+/)?[\w.-]+)['"/]""", top.tree.text(path)))
    return words
