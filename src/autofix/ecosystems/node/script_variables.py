"""Ask the package manager which variables it gives to a package's scripts."""

import json
import re

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.node.managers import Manager
from autofix.ecosystems.node.packages import MANIFEST, NodePackage, parse_object

_SCRIPT = "autofix-variables"
_PRINT = f"node -p \"'{_SCRIPT}' + JSON.stringify(process.env)\""
# PATH and NODE_OPTIONS are left out, because through them a change's .npmrc could replace the linter.
_WANTED = re.compile(r"npm_\w+|INIT_CWD|PROJECT_CWD|PNPM_SCRIPT_SRC_DIR|NODE")


def script_variables(checkout: SandboxedCheckout, manager: Manager, package: NodePackage) -> dict[str, str]:
    """Run a script that prints its variables. It is in the manifest only meanwhile, since linters read that file."""
    file = checkout.tree / package.path(MANIFEST)
    if file.resolve() != file or not file.is_file():
        return {}
    original, lines = file.read_bytes(), list[bytes]()
    manifest = parse_object(original.decode("utf-8-sig", errors="replace"))
    file.write_text(json.dumps(manifest | {"scripts": package.scripts | {_SCRIPT: _PRINT}}))
    try:
        checkout.run(["env", manager.dialect.program, "run", _SCRIPT], cwd=file.parent, on_line=lines.append)
    finally:
        if file.resolve() == file:
            file.write_bytes(original)
    texts = (line.decode(errors="replace") for line in lines)
    printed = next((text.removeprefix(_SCRIPT) for text in texts if text.startswith(f"{_SCRIPT}{{")), "")
    return {name: str(value) for name, value in parse_object(printed).items() if _WANTED.fullmatch(name)}
