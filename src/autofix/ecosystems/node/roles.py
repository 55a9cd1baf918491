"""Tell tests, their helpers and the runner's configuration from the code under test."""

import posixpath
import re

from autofix.contracts.roles import Role

SCRIPT = r"\.[cm]?[jt]sx?"
RUNNER_CONFIGURATION = re.compile(
    r"(jest|vitest)([.-][\w.-]+)?\.(config|workspace|projects)(\.[\w-]+)?\.\w+|jest-\w+\.json"
    r"|\.mocharc(\.\w+)+|mocha\.opts|\.taprc|ava\.config\.\w+|bunfig\.toml"
)
_HOOKS = re.compile(
    rf"((jest|vitest|mocha|tests?)[.-]?setup[\w.-]*|setup[.-]?(tests?|jest|vitest)[\w.-]*){SCRIPT}", re.I
)
_TEST_NAME = re.compile(rf"(.*[._-](test|spec)(-d)?|.*\.typetest|test|tests|test-.*){SCRIPT}")
_TEST_FOLDERS = {
    "test",
    "tests",
    "__tests__",
    "spec",
    "specs",
    "test-d",
    "type-tests",
    "__typetests__",
    "__typechecks__",
}
_SUPPORT_FOLDERS = {"__mocks__", "__snapshots__", "__fixtures__", "tap-snapshots", "test-utils", "test-helpers"}
_SUPPORT_IN_TESTS = re.compile(r"_.*|(fixtures?|helpers?|support|utils?|mocks?|common|setup|data)(\..*)?")


def role_of(path: str) -> Role:
    """Return the role of a file, given its path relative to the project."""
    *folders, name = path.split("/")
    if "node_modules" in folders or RUNNER_CONFIGURATION.fullmatch(name) or _HOOKS.fullmatch(name):
        return Role.HARNESS
    if _SUPPORT_FOLDERS.intersection(folders) or posixpath.splitext(name)[1] in (".snap", ".snapshot"):
        return Role.SUPPORT
    if re.fullmatch(rf"test-?(utils?|helpers?){SCRIPT}", name, re.I):
        return Role.SUPPORT
    if _TEST_NAME.fullmatch(name):
        return Role.TEST
    top = next((index for index, folder in enumerate(folders) if folder in _TEST_FOLDERS), None)
    if top is None:
        return Role.SOURCE
    is_helper = any(map(_SUPPORT_IN_TESTS.fullmatch, folders[top + 1 :])) or not re.search(f"{SCRIPT}$", name)
    return Role.SUPPORT if is_helper or re.match(r"_|(helpers?|common|setup|support)\.", name) else Role.TEST
