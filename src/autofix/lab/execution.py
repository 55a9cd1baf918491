"""Record what ran in a check copy."""

import hashlib
import shlex

from autofix.contracts.runs import Command, Execution
from autofix.host import files
from autofix.host.redact import redact
from autofix.host.scanner import register_secrets
from autofix.host.text import plain
from autofix.lab.check_copy import Lease
from autofix.lab.context import LabContext
from autofix.lab.copies import outermost


def record_execution(lab: LabContext, tree: str, lease: Lease) -> Execution:
    """Write the log of an ended lease, without secrets or local paths, and describe its commands."""
    checkout = lease.checkout
    text = "".join(f"$ {shlex.join(done.argv)}\n{done.output}\n" for done in checkout.history)
    text = checkout.portable(plain(text))
    register_secrets(lab.home, text)
    log = redact(text).encode()
    log_sha256 = hashlib.sha256(log).hexdigest()
    name = f"logs/{log_sha256[:16]}.log"
    files.write_atomically(lab.folder / name, log)
    commands = tuple(
        Command(
            argv=tuple(redact(checkout.portable(word)) for word in done.argv),
            exit_code=done.exit_code,
            seconds=round(done.seconds, 3),
        )
        for done in checkout.history
    )
    created = outermost(lease.created, lab.tree(tree)) if lease.created else ()
    return Execution(
        tree=tree, commands=commands, log=name, log_sha256=log_sha256, rewritten=tuple(lease.rewritten), created=created
    )
