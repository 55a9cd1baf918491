"""Recognise the files and variables that hold a user's credentials."""

import os
import re
from collections.abc import Container, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from autofix.host.files import read_start

_NAMES = (
    ".env", ".env.*", ".envrc", ".dev.vars", ".netrc", "_netrc", ".pypirc", ".pgpass", ".my.cnf", ".s3cfg", ".boto",
    ".aws", ".azure", ".ssh", ".gnupg", ".kube", ".secrets", ".git-credentials", ".vault-token", ".dockercfg",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.ppk", "*.kdbx", "krb5cc*", "*.tfstate", "*.tfstate.backup",
)  # fmt: skip
_EXAMPLES = (".example", ".sample", ".template")
# A project's tests often bring throw-away files with the names below, so these count only outside test folders.
_NAMES_OUTSIDE_TESTS = (
    "*.env", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.tfvars", ".htpasswd", "kubeconfig", "*.kubeconfig",
    "master.key", "client_secret*.json", ".credentials.json",
    *(f"{stem}.{kind}" for stem in ("credentials", "secrets") for kind in ("json", "yml", "yaml", "toml", "ini")),
)  # fmt: skip
_TEST_FOLDERS = {"test", "tests", "__tests__", "spec", "testdata", "fixtures", "__fixtures__"}
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY")
_LOGIN = re.compile(
    r"""(?i)(?:token|password|_auth|"auth"|authident|secret|secret_access_key|api_?key|-oauth)["']?"""
    r"""[ \t]*[=:>][ \t]*["']?[^\s"'$<]|://[^/\s:@]+:[^/\s@$]+@"""
)
_GIT_LOGIN = re.compile(r"(?i)https?://[^/\s@]+@|extraheader|password|token")
_SETTINGS_WITH_LOGINS = (
    ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pip.conf", "auth.json", "auth.toml", "settings.xml",
    "credentials", "token.json", "key.properties", "keystore.properties", "sentry.properties", ".sentryclirc",
    ".terraformrc", ".docker/config.json", "gh/hosts.yml",
)  # fmt: skip
_MAY_HOLD_A_KEY = ("", ".pem", ".key", ".p8", ".asc", ".json")
_BYTES_READ = 16 * 1024
_MOST_ENTRIES_SEARCHED = 50_000
_INSTALLED_PACKAGES = ("node_modules", "site-packages", "__pycache__")

_SECRET_NAME = re.compile(
    r"TOKEN(?!S|IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|ASKPASS|CONN(ECTION)?_?STR|(API|ACCESS)KEY"
    r"|(^|_)(KEYS?|PASS|PW|PAT|O?AUTH|AUTHORIZATION|CREDS?|DSN|JWT|BEARER|SESSION|PRIVATE|SAS)(_|\d|$)|_PWD$",
    re.IGNORECASE,
)
_SECRET_VALUE = re.compile(
    r"://[^/\s@:]*:[^/\s@]+@|https?://[^/\s@]+@|PRIVATE KEY|(?i:(password|pwd|token|secret|key)=[^\s&;])"
    r"|\b(gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_live_|npm_|pypi-|hf_|AKIA|ASIA|AIza|eyJ)[\w-]{16}"
)
LOCATION_VARIABLES = (
    "SSH_AUTH_SOCK", "GNUPGHOME", "KUBECONFIG", "DOCKER_CONFIG", "NETRC", "PGPASSFILE", "KRB5CCNAME", "XAUTHORITY",
    "AWS_CONFIG_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG", "GH_CONFIG_DIR", "GLAB_CONFIG_DIR",
    "NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE", "GIT_CONFIG_GLOBAL", "DBUS_SESSION_BUS_ADDRESS", "DOCKER_HOST",
)  # fmt: skip
"""Each says where a tool keeps its credentials, or where a service that holds them listens."""


def is_secret_variable(name: str, value: str) -> bool:
    """Tell whether the variable looks like a credential, or says where one is."""
    return name.upper() in LOCATION_VARIABLES or bool(_SECRET_NAME.search(name) or _SECRET_VALUE.search(value))


def is_credential(root: Path, path: str) -> bool:
    """Tell whether the file or folder at this path under `root` looks like credentials, by its name or content."""
    file, name = root / path, Path(path).name.lower()
    if name.endswith(_EXAMPLES):
        return False
    if any(fnmatchcase(name, pattern) for pattern in _NAMES):
        return True
    if not _TEST_FOLDERS.isdisjoint(Path(path).parts[:-1]) or not os.path.isfile(file):  # noqa: PTH113
        return False
    if name != "debug.keystore" and any(fnmatchcase(name, pattern) for pattern in _NAMES_OUTSIDE_TESTS):
        return True
    if name in _SETTINGS_WITH_LOGINS or f"{file.parent.name}/{name}" in _SETTINGS_WITH_LOGINS:
        return bool(_LOGIN.search(read_start(file, _BYTES_READ)))
    if file.suffix not in _MAY_HOLD_A_KEY:
        return False
    text = read_start(file, _BYTES_READ)
    return not text.startswith("#!") and "\0" not in text and bool(_PRIVATE_KEY.search(text))


def credentials_in(root: Path, skipping: Container[Path]) -> Iterator[Path]:
    """Yield the credential files and sockets under a folder, the nearest first."""
    folders, searched = [root], 0
    for folder in folders:
        try:
            entries = list(os.scandir(folder))
        except OSError:
            continue
        for entry in entries:
            path, is_folder = Path(entry.path), entry.is_dir(follow_symlinks=False)
            if entry.is_symlink() or path in skipping:
                continue
            if entry.name == ".git":
                yield from [path / "config"] if _GIT_LOGIN.search(read_start(path / "config", _BYTES_READ)) else []
            elif not (is_folder or entry.is_file()):
                yield path
            elif is_folder and os.path.exists(path / "pyvenv.cfg"):  # noqa: PTH110 (an unreadable folder is no error)
                continue
            elif is_credential(root, str(path.relative_to(root))):
                yield path
            elif is_folder and entry.name not in _INSTALLED_PACKAGES:
                folders.append(path)
        if (searched := searched + len(entries)) > _MOST_ENTRIES_SEARCHED:
            return
