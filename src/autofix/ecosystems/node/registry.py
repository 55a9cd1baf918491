"""Pass the user's registry settings on to set-up, without their credentials."""

import json
import os
import re
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.node.packages import NodePackage
from autofix.host.files import read_start

_PUBLIC_SETTING = re.compile(r"^[ \t]*((?:@[\w.-]+:)?registry|strict-ssl|cafile)[ \t]*=[ \t]*(.*?)\s*$", re.M)
_YARN_REGISTRY = re.compile(r"^(?:registry|npmRegistryServer:)[ \t]+(\S+)", re.M)
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/]*@")


def share_registry_settings(checkout: SandboxedCheckout, top: NodePackage, *, credentials: bool) -> None:
    """Write the settings into the download's home folder. The project's own files still take precedence."""
    settings = _user_settings()
    if "cafile" in settings and Path(settings["cafile"]).is_file():
        checkout.environment.readable.append(settings["cafile"])
    scopes = {key[1:].split(":")[0]: {"npmRegistryServer": url} for key, url in settings.items() if key[0] == "@"}
    berry: dict[str, object] = {"npmScopes": scopes}
    classic = ""
    if registry := settings.get("registry"):
        berry["npmRegistryServer"] = registry.rstrip("/")
        classic = f"registry {json.dumps(registry)}\n"
    if certificates := settings.get("cafile"):
        checkout.environment.variables["NODE_EXTRA_CA_CERTS"] = certificates
    npmrc = "".join(f"{key}={value}\n" for key, value in settings.items())
    contents = {".npmrc": npmrc, ".yarnrc": classic, ".yarnrc.yml": json.dumps(berry)}
    home = Path(checkout.confinement(credentials=credentials).variables["HOME"])
    for name, content in contents.items():
        if not (home / name).is_symlink():  # a link is the user's own file, which they granted
            (home / name).write_text(content)
        # Yarn refuses to start when its settings name a variable that is not set. A granted one replaces this.
        login_variables = re.findall(r"\$\{(?=\w*?(?i:token|auth|pass))(\w+)\}", top.text(name))
        checkout.environment.variables |= dict.fromkeys(login_variables, "")


def _user_settings() -> dict[str, str]:
    variables = {name.lower(): value for name, value in os.environ.items()}
    npmrc = Path(variables.get("npm_config_userconfig") or Path.home() / ".npmrc")
    yarnrc = read_start(Path.home() / ".yarnrc") + "\n" + read_start(Path.home() / ".yarnrc.yml")
    settings = {"registry": found[1]} if (found := _YARN_REGISTRY.search(yarnrc)) else {}
    settings |= dict(_PUBLIC_SETTING.findall(read_start(npmrc)))
    for name in ("yarn_registry", "yarn_npm_registry_server", "npm_config_registry"):
        if variables.get(name):
            settings["registry"] = variables[name]
    return {key: _LOGIN_IN_URL.sub("", value.strip("\"'")) for key, value in settings.items()}
