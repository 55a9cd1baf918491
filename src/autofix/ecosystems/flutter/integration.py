"""Build Flutter's integration tests into the app, and read their results from the device's log.

`flutter test integration_test` would need the device inside the sandbox, and uninstalls the app when it ends.
"""

import base64
import json
import posixpath
import re
from collections.abc import Callable, Sequence
from importlib import resources
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.devices import Platform
from autofix.contracts.runs import Outcome, TestRef, TestResult
from autofix.ecosystems.flutter.events import REPEATED_NAME
from autofix.ecosystems.flutter.failures import DartPackage, load_failure, run_failure
from autofix.ecosystems.kit.results import make_result, with_unique_ids


class IntegrationTest:
    def __init__(
        self, file: str, package: str, root: str, build: Callable[[SandboxedCheckout, Platform, Path], Path]
    ) -> None:
        self._file = file
        self._build = build
        # Paths in the device's log have lost the copy's location, so they start at the tree's top or at the project's.
        self._package = DartPackage(
            package, root, lambda path: posixpath.normpath(posixpath.join(root, path.removeprefix(f"{root}/")))
        )

    def build(self, checkout: SandboxedCheckout, platform: Platform, mark: str) -> Path:
        source = resources.files(__package__).joinpath("entry.dart").read_text()
        values = {"mark": mark, "tree": checkout.tree.as_uri(), "test": (checkout.tree / self._file).as_uri()}
        for name, value in values.items():
            source = source.replace(f"{{{{{name}}}}}", value)
        entry = checkout.temp / "autofix_entry.dart"
        entry.write_text(source)
        return self._build(checkout, platform, entry)

    def unbuilt(self, output: str) -> TestResult:
        return make_result(self._file, TestRef(file=self._file), load_failure(output, self._file, self._package))

    def screenshot_pauses(self, log: Sequence[str], mark: str) -> int:
        return sum(f"{mark} pose" in line for line in log)

    def results(self, log: Sequence[str], mark: str) -> list[TestResult] | None:
        found = re.findall(rf"{mark} (\d+)/(\d+) ([\w+/=]+)", "\n".join(log))
        pieces = {int(number): piece for number, _, piece in found}
        if not found or len(pieces) != int(found[0][1]):
            return None
        try:
            reports = json.loads(base64.b64decode("".join(piece for _, piece in sorted(pieces.items()))))
            results = [self._result(report["name"], report["failure"]) for report in reports]
            return list(with_unique_ids(results, REPEATED_NAME))
        except (ValueError, KeyError, TypeError):
            return None

    def _result(self, name: str, text: str | None) -> TestResult:
        outcome = Outcome.PASSED if text is None else run_failure(text, self._file, self._package)
        return make_result(f"{self._file}: {name}", TestRef(file=self._file, function=name), outcome)
