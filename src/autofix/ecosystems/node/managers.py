"""Find out which package manager a project uses, and the commands with which it installs."""

import re
from dataclasses import dataclass

from autofix.ecosystems.node.packages import DEPENDENCY_KEYS, NodePackage

LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
# The oldest format that each major version writes, newest first.
_PNPM_FORMATS = ((9, "10"), (6, "8"), (0, "7"))
_BERRY_FORMATS = ((7, "4"), (5, "3"), (0, "2"))

Words = tuple[str, ...]


@dataclass(frozen=True)
class Dialect:
    program: str
    package: str
    """The registry has the manager itself under this name."""
    locked: Words
    unlocked: tuple[Words, ...]
    """These are tried in turn when there is no lock file, or when it no longer fits the manifest."""
    add: Words
    test_members: Words
    without_scripts: str = "--ignore-scripts"
    scripts: Words = ("npm", "rebuild")
    """This runs the install scripts that the download left out."""


NPM = Dialect(
    "npm",
    "npm",
    locked=("ci",),
    unlocked=(("install", "--no-save"), ("install", "--no-save", "--legacy-peer-deps")),
    add=("install", "--no-save", "--legacy-peer-deps"),
    test_members=("test", "--workspaces", "--if-present"),
)
PNPM = Dialect(
    "pnpm",
    "pnpm",
    locked=("install", "--frozen-lockfile"),
    unlocked=(("install", "--no-frozen-lockfile"),),
    add=("add", "--save-dev", "--ignore-workspace-root-check"),
    scripts=("pnpm", "install", "--prefer-offline", "--no-frozen-lockfile"),
    test_members=("--recursive", "test"),
)
YARN_CLASSIC = Dialect(
    "yarn",
    "yarn",
    locked=("install", "--frozen-lockfile", "--ignore-engines"),
    unlocked=(("install", "--pure-lockfile", "--ignore-engines"),),
    add=("add", "--dev", "--ignore-engines", "--ignore-workspace-root-check"),
    test_members=("workspaces", "run", "test"),
)
YARN_BERRY = Dialect(
    "yarn",
    "@yarnpkg/cli-dist",
    locked=("install", "--immutable"),
    unlocked=(("install", "--no-immutable"),),
    add=("add", "--dev"),
    without_scripts="--mode=skip-build",
    scripts=("yarn", "install", "--no-immutable"),
    test_members=("workspaces", "foreach", "--all", "run", "test"),
)
BUN = Dialect(
    "bun",
    "bun",
    # By default Bun links to its cache, which a test could then change.
    locked=("install", "--backend=copyfile", "--frozen-lockfile"),
    unlocked=(("install", "--backend=copyfile", "--no-save"),),
    add=("add", "--backend=copyfile", "--dev"),
    test_members=("run", "--filter=*", "test"),
)


@dataclass(frozen=True)
class Manager:
    dialect: Dialect
    version: str
    """This is an exact version, a major version, or empty for any."""
    lock_file: str | None

    def accepts(self, version: str) -> bool:
        return not self.version or f"{version}.".startswith(f"{self.version}.")

    def __str__(self) -> str:
        return f"{self.dialect.program} ({self.lock_file or 'no lock file'})"


def choose_manager(top: NodePackage) -> Manager:
    engines = (
        f"{name}@{wanted}" for name in ("pnpm", "yarn", "bun") if (wanted := top.dev_engine("packageManager", name))
    )
    pin = str(top.manifest.get("packageManager") or next(engines, ""))
    declared = re.match(r"(npm|pnpm|yarn|bun)@[\^~>= ]*(\d[\w.-]*)", pin)
    locks = [name for name, owner in LOCK_FILES.items() if top.has(name) and (not declared or owner == declared[1])]
    lock_file = locks[0] if locks else None
    has_links = any(wanted.startswith("link:") for key in DEPENDENCY_KEYS for wanted in top.table(key).values())
    hinted = "pnpm" if top.has("pnpm-workspace.yaml") else "yarn" if top.has(".yarnrc.yml") or has_links else "npm"
    program = declared[1] if declared else LOCK_FILES.get(lock_file or "", hinted)
    version = declared[2] if declared else ""
    lock = top.text(lock_file)[:1000] if lock_file else ""
    if program == "npm":
        return Manager(NPM, "", lock_file)  # it comes with Node, and reads every format of its lock file
    if program == "bun":
        return Manager(BUN, version, lock_file)
    if program == "pnpm":
        if not version and lock.startswith("---"):  # only pnpm 11 and later write several documents
            version = "11"
        version = version or _version_that_wrote(r"lockfileVersion: '?(\d+)", lock, _PNPM_FORMATS)
        # pnpm refuses to install unless its own version fits `engines`.
        engine = re.fullmatch(r"(>=|[\^~]|) ?v?(\d+)((?:\.[\dx]+)*)", top.table("engines").get("pnpm", ""))
        if engine and not declared and (engine[1] != ">=" or int(engine[2]) > int(version)):
            version = engine[2] + (engine[3] if not engine[1] and "x" not in engine[3] else "")
        return Manager(PNPM, version, lock_file)
    if not version and ("__metadata:" in lock or (not lock and top.has(".yarnrc.yml"))):
        version = _version_that_wrote(r"__metadata:\s+version: (\d+)", lock, _BERRY_FORMATS)
    is_classic = not version or version.startswith("1.")
    return Manager(YARN_CLASSIC, "1", lock_file) if is_classic else Manager(YARN_BERRY, version, lock_file)


def _version_that_wrote(pattern: str, lock: str, formats: tuple[tuple[int, str], ...]) -> str:
    found = re.search(pattern, lock)
    return next(major for oldest, major in formats if not found or int(found[1]) >= oldest)


def pnpm_variables(**settings: str) -> dict[str, str]:
    """Return pnpm settings as variables with both prefixes, since pnpm reads only its own from version 11."""
    return {f"{prefix}_config_{name}": value for name, value in settings.items() for prefix in ("npm", "pnpm")}


def npm_variables(top: NodePackage) -> dict[str, str]:
    """Let npm start although `devEngines` asks for another manager or version. Only `force` turns that refusal off."""
    return {"npm_config_force": "true"} if "devEngines" in top.manifest else {}
