"""Make and check SSH signatures, with the key and the list of signers that the user has given git."""

import os
import re
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault
from autofix.host import process, scratch
from autofix.host.git import Git
from autofix.host.text import telling_lines
from autofix.host.tools import require_tool

# A signature made for one purpose is worth nothing for another, such as a commit.
NAMESPACE = "autofix-proof"
TIMEOUT_SECONDS = 60  # a hardware key waits for a touch


def sign(git: Git, payload: bytes) -> str | None:
    """Return the payload's signature, or None if the user has no SSH signing key."""
    key = git.optional("config", "gpg.format") == "ssh" and git.optional("config", "--type=path", "user.signingKey")
    if not key:
        return None
    with scratch.folder() as folder:
        message, public = folder / "statement", folder / "key.pub"
        message.write_bytes(payload)
        chosen: tuple[str | Path, ...] = (key,)
        if key.startswith(("key::", "ssh-")):  # the public key itself: an agent has the other half
            public.write_text(key.removeprefix("key::"), encoding="utf-8")
            chosen = (public, "-U")
        program = git.optional("config", "--type=path", "gpg.ssh.program") or "ssh-keygen"
        done = _run(git, program, "-Y", "sign", "-n", NAMESPACE, "-f", *chosen, message)
        if not done.ok or not message.with_suffix(".sig").is_file():
            raise EnvironmentFault("signing_failed", "it timed out" if done.timed_out else telling_lines(done.output))
        return message.with_suffix(".sig").read_text(encoding="ascii")


def signer(git: Git, payload: bytes, signature: str) -> str | None:
    """Return who signed the payload, in words, or None if the signature does not match it."""
    with scratch.folder() as folder:
        file = folder / "statement.sig"
        file.write_text(signature, encoding="utf-8")

        def ask(question: str, *more: str) -> process.ProcessResult:
            return _run(git, "ssh-keygen", "-Y", question, "-s", file, *more, stdin=payload)

        checked = ask("check-novalidate", "-n", NAMESPACE)
        if not (checked.ok and (key := re.search(r"SHA256:\S+", checked.output))):
            return None
        listed = git.optional("config", "--type=path", "gpg.ssh.allowedSignersFile")
        revoked = git.optional("config", "--type=path", "gpg.ssh.revocationFile")
        if listed and (found := ask("find-principals", "-f", listed)).ok:
            for name in found.stdout.decode(errors="replace").splitlines():
                if ask("verify", "-n", NAMESPACE, "-f", listed, "-I", name, *(("-r", revoked) if revoked else ())).ok:
                    return name
    return f"a key that is not among your allowed signers ({key[0]})"


def _run(git: Git, program: str, *arguments: str | Path, stdin: bytes = b"") -> process.ProcessResult:
    tool = require_tool(program, "Install OpenSSH 8.2 or later.")
    return process.run([tool.path, *arguments], cwd=git.cwd, env=os.environ, timeout=TIMEOUT_SECONDS, stdin=stdin)
