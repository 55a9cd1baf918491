"""Each package manager, for real, against a private registry on loopback."""

import base64
import hashlib
import io
import json
import os
import socket
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Grants, Limits, Settings
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.runs import Outcome
from tests.ecosystems.node.specimens import NODE_TEST, manifest
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo, write
from tests.support.tools import need

TOKEN = "letmein-0123456789"
# What a script can see of the credentials: its variables, and the settings in each home that set-up makes.
LOOK = """
const fs = require('fs');
const homes = [process.env.HOME, `${process.env.HOME}/../download-home`];
const read = (file) => { try { return fs.readFileSync(file, 'utf8'); } catch { return 'missing or closed'; } };
const files = homes.map((home) => read(`${home}/.npmrc`));
module.exports = JSON.stringify([process.env, files]);
"""
TESTS = f"""{NODE_TEST.imports}
test('locked', () => assert.equal(require('@acme/greet/package.json').version, '1.0.0'));
test('sibling', () => assert.equal(require('words'), 'hello'));
test('install script', () => assert.doesNotMatch(require('@acme/greet/seen.json').join(), /letmein/));
test('root script', () => assert.ok(require('fs').existsSync('../../installed')));
test('run', () => assert.doesNotMatch(require('@acme/greet'), /letmein/));
"""


def tarball(version, script=None):
    script = script or "node -e \"require('fs').writeFileSync('seen.json', JSON.stringify([require('./index.js')]))\""
    package = {"name": "@acme/greet", "version": version, "scripts": {"postinstall": script}}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in {"package.json": json.dumps(package), "index.js": LOOK}.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return package, buffer.getvalue()


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"//127.0.0.1:{self.server_port}/"
        self.versions, self.tarballs, self.logins = {}, {}, []

    def publish(self, version, script=None):
        package, content = tarball(version, script)
        path = f"@acme/greet/-/greet-{version}.tgz"
        integrity = f"sha512-{base64.b64encode(hashlib.sha512(content).digest()).decode()}"
        self.tarballs[f"/{path}"] = content
        self.versions[version] = package | {"dist": {"tarball": f"http:{self.address}{path}", "integrity": integrity}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        versions = self.server.versions
        self.server.logins.append(self.headers["Authorization"])
        is_known = self.headers["Authorization"] == f"Bearer {TOKEN}"
        index = {"name": "@acme/greet", "versions": versions, "dist-tags": {"latest": max(versions)}}
        index["time"] = dict.fromkeys(versions, "2020-01-01T00:00:00.000Z")
        body = self.server.tarballs.get(unquote(self.path), json.dumps(index).encode()) if is_known else b"{}"
        self.send_response(200 if is_known else 401)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def registry(monkeypatch):
    need("npm")
    monkeypatch.setenv("ACME_TOKEN", TOKEN)
    with Registry() as server:
        server.publish("1.0.0")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def npmrc(registry, token="${ACME_TOKEN}"):
    return f"@acme:registry=http:{registry.address}\n{registry.address}:_authToken={token}\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "program", "lock_file"),
    [
        (None, "npm", "package-lock.json"),
        ("pnpm@10", "pnpm", "pnpm-lock.yaml"),
        ("yarn@1", "yarn", "yarn.lock"),
        ("@yarnpkg/cli-dist@4", "yarn", "yarn.lock"),
    ],
)
def test_a_locked_workspace_with_a_private_package(tmp_path, registry, package, program, lock_file):
    dependencies = {"@acme/greet": "^1.0.0", "words": "workspace:*" if program == "pnpm" else "1.0.0"}
    postinstall = {"postinstall": "node -e \"require('fs').writeFileSync('installed', '')\""}
    files = {
        ".gitignore": "node_modules\n.yarn\n.pnp.*\ninstalled\n",
        "package.json": manifest("exit 1", {}, postinstall, name="top", private=True, workspaces=["packages/*"]),
        "packages/words/package.json": '{"name": "words", "version": "1.0.0"}',
        "packages/words/index.js": "module.exports = 'hello';",
        "packages/app/package.json": manifest("node --test", dependencies),
        "packages/app/app.test.js": TESTS,
    }
    grants = Grants(registry_env=("ACME_TOKEN",))
    if package is None:
        files[".npmrc"] = npmrc(registry)
    elif "cli-dist" in package:
        scope = {"npmRegistryServer": f"http:{registry.address}", "npmAuthToken": "${ACME_TOKEN}"}
        files[".yarnrc.yml"] = json.dumps(
            {"npmScopes": {"acme": scope}, "unsafeHttpWhitelist": ["127.0.0.1"], "enableScripts": True}
        )
    else:
        (Path.home() / ".npmrc").write_text(npmrc(registry, TOKEN))
        grants = Grants(registry_files=(".npmrc",))
    if program == "pnpm":
        files["pnpm-workspace.yaml"] = "packages: ['packages/*']\nonlyBuiltDependencies: ['@acme/greet']\n"
    repo = Repo(tmp_path, files)
    launcher = ["npx", "--yes", "--package", package] if package else []
    env = {name: value for name, value in os.environ.items() if name != "CI"} | {"npm_config_audit": "false"}
    if package == "yarn@1":  # as root it would use the machine's cache, where an earlier run left another tarball
        env["YARN_CACHE_FOLDER"] = str(Path.home() / "yarn")
    subprocess.run([*launcher, program, "install"], cwd=tmp_path, env=env, check=True)
    repo.commit({})
    registry.publish("1.1.0")

    lab = open_lab(tmp_path, Settings(grants=grants), changed=["packages/app/app.test.js"])
    report = lab.test(lab.base.id)

    assert lab.project.describe()["dependencies"] == f"{program} ({lock_file})"
    assert [result.failure or result.outcome for result in report.results] == [Outcome.PASSED] * 5


@pytest.mark.slow
def test_without_credentials_pnpm_lays_out_its_packages_once(tmp_path, monkeypatch):
    need("npm")
    postinstall = {"postinstall": "node -e \"require('fs').writeFileSync('installed', '')\""}
    files = {".gitignore": "node_modules\ninstalled\n", "tool/package.json": '{"name": "a-file"}'}
    repo = Repo(tmp_path, files | {"package.json": manifest("node --test", {"a-file": "link:tool"}, postinstall)})
    subprocess.run(["npx", "--yes", "pnpm@10", "install", "--lockfile-only"], cwd=tmp_path, check=True)
    repo.commit({})
    commands, run = [], SandboxedCheckout.run
    monkeypatch.setattr(
        SandboxedCheckout, "run", lambda it, argv, **keys: commands.append(argv) or run(it, argv, **keys)
    )
    lab = open_lab(tmp_path)
    made, _ = lab.execute(
        lab.base.id, lambda it: [(it.tree / path).exists() for path in ("installed", "node_modules/a-file")]
    )
    assert made == [True, True]
    assert sum(tuple(argv[:2]) == ("pnpm", "install") for argv in commands) == 1


def private_project(folder, registry):
    Repo(folder, {"package.json": manifest("node --test", {"@acme/greet": "^1"}), ".npmrc": npmrc(registry)})
    return folder


def test_without_a_grant_the_failure_names_the_command_the_cause_and_the_remedy(tmp_path, registry):
    with pytest.raises(EnvironmentFault, match=r"(?s)`npm install .*exited 1.*E401.*need a grant"):
        open_lab(private_project(tmp_path, registry)).pool.environment()
    assert f"Bearer {TOKEN}" not in registry.logins


@pytest.mark.parametrize("name", [".npmrc", "package.json"])
def test_a_change_to_what_is_downloaded_gets_no_credentials(tmp_path, registry, name):
    edits = {".npmrc": npmrc(registry) + "fund=false\n", "package.json": manifest("node --test", {"@acme/greet": "*"})}
    lab = open_lab(private_project(tmp_path, registry), Settings(grants=Grants(registry_env=("ACME_TOKEN",))))
    with pytest.raises(EnvironmentFault, match=f"edits {name}, so it gets no credentials"):
        lab.test(tree_with(lab, {name: edits[name]}))
    assert registry.logins
    assert f"Bearer {TOKEN}" not in registry.logins


@pytest.mark.slow
def test_with_replaces_an_override_and_a_failed_install_script_is_named(tmp_path, registry):
    registry.publish("1.1.0", script="exit 1")
    (Path.home() / ".npmrc").write_text(npmrc(registry, TOKEN))
    pin = {"@acme/greet": "1.0.0"}
    Repo(tmp_path, {"package.json": manifest("node --test", pin, overrides=pin)})
    grants = Grants(registry_files=(".npmrc",))
    lab = open_lab(tmp_path, Settings(grants=grants, extra_requirements=("@acme/greet@1.1.0",)))
    (report,) = lab.check(lab.base.id, []).reports  # only 1.1.0 has a script that fails
    assert (report.name, report.left_out) == ("install script of @acme/greet", "it failed during set-up")


@pytest.mark.slow
def test_a_tool_that_is_gone_stops_only_tests_that_use_it(tmp_path, registry):
    (Path.home() / ".npmrc").write_text(npmrc(registry, TOKEN))
    settings = Settings(grants=Grants(registry_files=(".npmrc",)))
    repo = Repo(tmp_path, {"package.json": manifest("node --test", {"@acme/greet": "^7"})})
    assert open_lab(tmp_path, settings).pool.environment().versions["@acme/greet"] == "not installed"

    repo.commit({"package.json": manifest("node --test", {"@acme/greet": "^8"}), "test.js": "require('@acme/greet');"})
    with pytest.raises(EnvironmentFault, match=r"(?s)ETARGET.*Ask for a version"):
        open_lab(tmp_path, settings).pool.environment()


@pytest.mark.slow
def test_a_tool_whose_own_dependency_is_out_of_reach_is_left_out_without_long_waits(tmp_path):
    need("npm")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        gone = f"git+http://127.0.0.1:{closed.getsockname()[1]}/gone.git"
        for name, dependencies in {"docs-tool": {"gone": gone}, "other-tool": {}}.items():
            package = json.dumps({"name": name, "version": "1.0.0", "dependencies": dependencies})
            write(tmp_path, {f"{name}/package.json": package})
            subprocess.run(["tar", "cf", f"{name}.tar", name], cwd=tmp_path, env={"PATH": os.defpath}, check=True)
        tools = {name: f"file:{name}.tar" for name in ("docs-tool", "other-tool")}
        Repo(tmp_path, {"package.json": manifest("node --test", tools)})
        lab = open_lab(tmp_path, Settings(limits=Limits(setup_seconds=60)))
        installed, _ = lab.execute(
            lab.base.id, lambda checkout: [path.name for path in checkout.tree.glob("node_modules/*l")]
        )
    assert installed == ["other-tool"]
    assert lab.pool.environment().versions["docs-tool"] == "not installed"
