"""Ask the package manager which variables it gives to a package's scripts."""

import json
import re

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.node.managers import Manager
from autofix.ecosystems.node.packages import MANIFEST, NodePackage
from autofix.ecosystems.node.scripts import NodeStep
from autofix.host import files
from autofix.host.parsing import parse_object, read_object

_SCRIPT = "autofix-variables"
# The progress display shows the last line.
_PRINT = f"node -p \"'{_SCRIPT}' + JSON.stringify(process.env) + os.EOL + 'Read the variables of scripts'\""
# PATH and NODE_OPTIONS are left out, because through them a change's .npmrc could replace the linter.
_WANTED = re.compile(r"npm_\w+|INIT_CWD|PROJECT_CWD|PNPM_SCRIPT_SRC_DIR|NODE")
# The other settings belong to the download, and one may be a secret.
_STORED = re.compile(r"npm_(package_\w+|(node_)?execpath|command|config_(user_agent|local_prefix))|[A-Z_]+")
_STORE = "script-variables.json"


def store_variables(checkout: SandboxedCheckout, manager: Manager, package: NodePackage) -> None:
    """Ask once, during set-up, so that no test run has to start the package manager."""
    found = script_variables(checkout, manager, package)
    kept = {name: value for name, value in found.items() if _STORED.fullmatch(name)}
    files.write_atomically(checkout.env_dir / _STORE, json.dumps(kept))


def stored_variables(checkout: SandboxedCheckout, package: NodePackage, step: NodeStep) -> dict[str, str]:
    """Return the variables that the package manager would give to the script that holds this step."""
    store = checkout.env_dir / _STORE
    if not step.scripts or not store.is_file():
        return {}
    variables: dict[str, str] = json.loads(store.read_bytes())
    owner = next((it for it in package.workspace.members if it.folder == step.folder), package)
    if owner != package:
        variables = {name: value for name, value in variables.items() if not name.startswith("npm_package_")}
        variables |= {f"npm_package_{key}": str(owner.manifest.get(key, "")) for key in ("name", "version")}
        variables["npm_package_json"] = str(checkout.tree / owner.path(MANIFEST))
    script = step.scripts[-1]
    return variables | {"npm_lifecycle_event": script, "npm_lifecycle_script": owner.scripts.get(script, "")}


def script_variables(checkout: SandboxedCheckout, manager: Manager, package: NodePackage) -> dict[str, str]:
    """Run a script that prints its variables. It is in the manifest only meanwhile, since linters read that file."""
    file = checkout.tree / package.path(MANIFEST)
    if not files.is_plain(file):
        return {}
    manifest, lines = read_object(file) | {"scripts": package.scripts | {_SCRIPT: _PRINT}}, list[bytes]()
    with checkout.replacing({package.path(MANIFEST): json.dumps(manifest).encode()}):
        checkout.run(["env", manager.dialect.program, "run", _SCRIPT], cwd=file.parent, on_line=lines.append)
    texts = (line.decode(errors="replace") for line in lines)
    printed = next((text.removeprefix(_SCRIPT) for text in texts if text.startswith(f"{_SCRIPT}{{")), "")
    return {name: str(value) for name, value in parse_object(printed).items() if _WANTED.fullmatch(name)}
