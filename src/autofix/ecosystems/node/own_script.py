"""Set up and test a Node package whose test script leads to no runner that autofix knows."""

import json
import re

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Commands
from autofix.contracts.roles import Role
from autofix.contracts.runs import TestReport
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.kit.canary import is_plain_file, replaced
from autofix.ecosystems.kit.own_command import DeclaredCommand, OwnCommand, configured_command, make_target
from autofix.ecosystems.node.packages import MANIFEST, NodePackage, parse_object
from autofix.ecosystems.node.plan import plan_tests
from autofix.ecosystems.node.roles import role_of


def find_own_command(package: NodePackage, commands: Commands) -> DeclaredCommand | None:
    if configured := configured_command(package.folder, commands):
        return configured
    top = plan_tests(package.workspace, None) if package.workspace != package else None
    if top and any(it.scope == "." for it in top.invocations):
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
    manifest = parse_object(file.read_text("utf-8-sig", "replace")) if is_plain_file(file) else {}
    restored = {**manifest, "scripts": package.scripts}
    is_edited = manifest.get("scripts", {}) != package.scripts
    with replaced({file: json.dumps(restored, indent=2).encode()} if is_edited else {}):
        return command.run(checkout, request)
