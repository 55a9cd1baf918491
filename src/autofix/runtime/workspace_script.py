"""Write the script with which an agent runs the tests on its workspace's own code, from any shell."""

import os
import shlex

from autofix.host import files
from autofix.lab.workspace import Workspace

_SCRIPT, _SOURCE_PATCH = "run-tests", "fix.patch"
# Compilers and Python tell a changed file by its time, in whole seconds. Hence the pauses.
_WITHOUT_FIX = """if [ "${{1-}}" = --without-fix ]; then
  shift
  sleep 1
  git -C {tree} apply --reverse --whitespace=nowarn {patch} || exit
  put_back() {{ sleep 1; git -C {tree} apply --whitespace=nowarn {patch}; }}
  trap put_back EXIT
  trap exit INT TERM
fi"""


def write_test_script(workspace: Workspace) -> str:
    """Write the script, and return the command that runs it. That is empty if the project has no test command."""
    environment, patch, script = workspace.environment, workspace.folder / _SOURCE_PATCH, workspace.folder / _SCRIPT
    if not environment.test_command:
        return ""
    lines = [f"export {shlex.quote(f'{name}={value}')}" for name, value in environment.variables.items()]
    if environment.path:
        lines.append(f'export PATH={shlex.quote(os.pathsep.join(environment.path))}:"$PATH"')
    if can_take_out_fix(workspace):
        lines.append(_WITHOUT_FIX.format(tree=shlex.quote(str(workspace.path)), patch=shlex.quote(str(patch))))
    lines.append(f'cd {shlex.quote(str(workspace.project_root))} && {shlex.join(environment.test_command)} "$@"')
    files.write_atomically(script, os.fsencode("\n".join(lines) + "\n"))
    return shlex.join(["sh", str(script)])


def can_take_out_fix(workspace: Workspace) -> bool:
    return (workspace.folder / _SOURCE_PATCH).exists()


def write_source_patch(workspace: Workspace, patch: bytes) -> None:
    """Keep the fix without its tests beside the workspace, so that the script can take it out for one run."""
    files.write_atomically(workspace.folder / _SOURCE_PATCH, patch)
