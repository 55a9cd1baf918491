"""Set up and test a Node package whose test script leads to no runner that autofix knows."""

import json
import re

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Commands
from autofix.contracts.roles import Role
from autofix.contracts.runs import TestReport
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.kit.own_command import DeclaredCommand, OwnCommand, configured_command, make_target
from autofix.ecosystems.node.packages import MANIFEST, NodePackage
from autofix.ecosystems.node.plan import plan_of_the_top
from autofix.ecosystems.node.roles import role_of
from autofix.host import files
from autofix.host.parsing import read_object


def find_own_command(package: NodePackage, commands: Commands) -> DeclaredCommand | None:
    if configured := configured_command(package.folder, commands):
        return configured
    if plan_of_the_top(package):
        return None  # the workspace's own runner covers this package
    inside = (path.removeprefix(f"{package.folder}/") for path in package.tree.under(package.folder))
    if not any(role_of(path) is Role.TEST for path in inside):
        return None
    if re.fullmatch(r"""|echo [^&;]*(&& exit \d)?|exit \d|true""", package.scripts.get("test", "").strip()):
        return make_target(package.tree, package.folder)
    return DeclaredCommand(("npm", "test"), package.path(MANIFEST))


def run_own_command(
    checkout: SandboxedCheckout, package: NodePackage, command: OwnCommand, request: TestRequest
) -> TestReport:
    """Run the command with the base's scripts, so that a change cannot decide how it is tested."""
    file = checkout.root / MANIFEST
    if not files.is_plain(file) or (manifest := read_object(file)).get("scripts", {}) == package.scripts:
        return command.run(checkout, request)
    restored = json.dumps({**manifest, "scripts": package.scripts}, indent=2)
    with checkout.replacing({package.path(MANIFEST): restored.encode()}):
        return command.run(checkout, request)
