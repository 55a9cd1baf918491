import os
import signal
import sys
from pathlib import Path

import pytest

from autofix.host.home import Home
from autofix.host.tools import network_variables
from tests.support import tools
from tests.support.ordinary_user import mac_temp, write_dotfiles

pytest_plugins = ["tests.support.jobs", "tests.support.gitea", "tests.support.browser"]
# Compiling the secret scanner's rules takes seconds, so all tests share them.
SECRET_RULES = Path(__file__).parents[1] / ".tools" / "secret-rules"


@pytest.fixture(autouse=True, scope="session")
def own_session(tmp_path_factory):
    """Fixtures that outlive a test are kept from the user's things too."""
    # A run in the background inherits an ignored Ctrl-C, and would hand that down to every child.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.MonkeyPatch.context() as monkeypatch:
        isolate(tmp_path_factory, monkeypatch)
        yield


@pytest.fixture(autouse=True)
def own_environment(tmp_path_factory, monkeypatch):
    isolate(tmp_path_factory, monkeypatch)


def isolate(tmp_path_factory, monkeypatch):
    """No test sees the user's home, settings, credentials or coding agents."""
    user = tmp_path_factory.mktemp("user")
    (user / ".gitconfig").write_text(
        "[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    )
    kept = {name: value for name, value in os.environ.items() if name == "CI" or name.startswith("PYTEST_")}
    kept |= network_variables() | tools.toolchain_variables()
    path = os.pathsep.join([str(Path(sys.executable).parent), str(tools.linked(tmp_path_factory.getbasetemp()))])
    for name in list(os.environ):
        monkeypatch.delenv(name)
    own = {"HOME": str(user), "PATH": path, "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}
    own |= {"AUTOFIX_HOME": str(user / "autofix"), "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    own["KF_RULE_CACHE_DIR"] = str(SECRET_RULES)
    # An agent sees the whole entry of the temp folder that holds its script. In /tmp, that is every other test's files.
    own["TMPDIR"] = str(tmp_path_factory.getbasetemp())
    for name, value in (kept | own).items():
        monkeypatch.setenv(name, value)
    if tools.SANDBOX:
        write_dotfiles(user)
        monkeypatch.delenv("AUTOFIX_HOME")
        monkeypatch.setenv("TMPDIR", str(mac_temp(tmp_path_factory.getbasetemp())))
        monkeypatch.setattr("autofix.host.home.LASTING_TEMP", tmp_path_factory.getbasetemp())


@pytest.fixture
def home(own_environment):
    return Home.locate()
