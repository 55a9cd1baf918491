"""Build apps from frozen trees, and keep them for as long as the job tests them."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.devices import Platform
from autofix.contracts.model import Model
from autofix.contracts.runs import Execution
from autofix.host import files, locks
from autofix.host.android import debug_keystore
from autofix.host.redact import redact
from autofix.lab.context import LabContext
from autofix.lab.pool import CopyPool
from autofix.lab.registry_ports import registry_ports
from autofix.mobile.app_project import BuildFailure
from autofix.mobile.toolchains import android_user_home


class AppBuild(Model):
    execution: Execution
    artifact: str | None
    """This path is relative to the job's folder. It is None when the build failed."""
    output: str = ""


def build_app(
    lab: LabContext,
    pool: CopyPool,
    tree: str,
    platform: Platform,
    variant: str | None,
    build: Callable[[SandboxedCheckout, Platform], Path],
) -> AppBuild:
    """Build the app, or reuse an earlier build. A failure is not remembered, since the network may have caused it."""
    folder = lab.folder / "apps" / hashlib.sha256(repr((tree, platform, variant)).encode()).hexdigest()[:24]
    record = folder / "build.json"

    def work(checkout: SandboxedCheckout) -> Path | BuildFailure:
        key = android_user_home(checkout) / "debug.keystore"
        kept = lab.home.root / "debug.keystore"
        key.parent.mkdir()
        # With a new debug key each time, no build could replace another without an uninstall.
        if platform is Platform.ANDROID and (original := next(filter(Path.is_file, (debug_keystore(), kept)), None)):
            shutil.copyfile(original, key)
        ports = registry_ports(lab.project, lab.settings, lab.base, lab.tree(tree))
        try:
            built = build(replace(checkout, registry_ports=ports), platform)
        except BuildFailure as failure:
            return failure
        if key.is_file() and key.resolve() == key and not (kept.exists() or debug_keystore().exists()):
            files.write_atomically(kept, key.read_bytes())
        files.remove(folder)
        folder.mkdir(parents=True)
        return Path(shutil.move(built, folder))

    with locks.hold(folder.with_suffix(".lock")):
        if record.is_file():
            return AppBuild.model_validate_json(record.read_bytes())
        outcome, execution = pool.execute(tree, work)
        if isinstance(outcome, BuildFailure):
            return AppBuild(execution=execution, artifact=None, output=redact(str(outcome)))
        done = AppBuild(execution=execution, artifact=str(outcome.relative_to(lab.folder)))
        files.write_atomically(record, done.model_dump_json())
        return done


def discard_apps(job_folder: Path) -> None:
    """Delete the job's built apps. They are large, and each run has recorded its app's hash."""
    files.remove(job_folder / "apps")
