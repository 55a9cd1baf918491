import pytest

from autofix.forges.http import ForgeError
from autofix.forges.transport import Transport
from autofix.host.git import Git
from tests.support.repos import Repo

REFUSAL = "refusing to allow a Personal Access Token to create or update workflow `ci.yml` without `workflow` scope"


def test_a_fork_that_is_behind_on_workflows_gets_its_remedy(tmp_path):
    """The words are GitHub's, as in peter-evans/create-pull-request#3510."""
    fork, clone = (Repo(tmp_path / name, {name: ""}) for name in ("fork", "clone"))
    hook = fork.path / ".git/hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\necho '{REFUSAL}' >&2\nexit 1\n")
    hook.chmod(0o755)

    with pytest.raises(ForgeError, match='Press "Sync fork"'):
        Transport(Git(clone.path), fork.path.as_uri(), None).push(clone.git("rev-parse", "HEAD"), "autofix/one")
