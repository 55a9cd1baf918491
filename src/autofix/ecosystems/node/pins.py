"""Make the versions that `--with` names replace the project's own."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.node.packages import DEPENDENCY_KEYS, MANIFEST, NodePackage
from autofix.host import files
from autofix.host.parsing import parse_object, parse_yaml


def replace_pins(checkout: SandboxedCheckout, packages: Sequence[NodePackage], requirements: Sequence[str]) -> None:
    """Edit the copy's manifests, which are restored after set-up. An override or a member's pin would win otherwise."""
    wanted = {found[1]: found[2] for it in requirements if (found := re.fullmatch(r"(@?[\w./-]+)@(.+)", it))}
    paths = [checkout.tree / it.path(name) for it in packages for name in (MANIFEST, "pnpm-workspace.yaml") if wanted]
    for path in filter(files.is_plain, paths):
        text = path.read_text("utf-8-sig", "replace")
        settings = parse_object(text) if path.name == MANIFEST else parse_yaml(text)
        pins = [(table, key) for table in _tables(settings) for key in table if key.removeprefix("**/") in wanted]
        for table, key in pins:
            table[key] = wanted[key.removeprefix("**/")]
        if pins:
            files.write_atomically(path, json.dumps(settings, default=str))  # JSON is also YAML


def _tables(settings: object) -> Iterator[dict[str, Any]]:
    if isinstance(settings, dict):
        tables = (settings.get(key) for key in (*DEPENDENCY_KEYS, "overrides", "resolutions"))
        yield from (table for table in tables if isinstance(table, dict))
        yield from _tables(settings.get("pnpm"))
