from types import SimpleNamespace

import pytest

from autofix.contracts.devices import DeviceKind
from autofix.host.store import Store
from autofix.host.tree import Tree
from autofix.mobile.maestro import reject_unsafe_flow
from tests.support.repos import Repo

FLOW = "appId: ${APP_ID}\n---\n- launchApp\n- runScript: login.js\n"


@pytest.mark.parametrize(
    ("change", "is_refused"),
    [
        ({".maestro/a.yaml": f"{FLOW}- assertVisible: ${{output.name}}\n"}, False),
        ({".maestro/a.yaml": f"{FLOW}- evalScript: ${{output.count = 1}}\n"}, True),
        ({".maestro/a.yaml": f"{FLOW}- inputText: ${{1 + 1}}\n"}, True),
        ({".maestro/a.yaml": f'{FLOW}- inputText: "\\x24{{1 + 1}}"\n'}, True),
        ({".maestro/login.js": "output.name = 'other'\n"}, True),
    ],
)
def test_only_the_bases_scripts_run_with_the_network(tmp_path, change, is_refused):
    repo = Repo(tmp_path / "app", {".maestro/a.yaml": FLOW, ".maestro/login.js": "output.name = 'me'\n"})
    repo.commit(change)
    store = Store(repo.path / ".git")
    base, tree = (Tree(store, store.tree_of(name)) for name in ("HEAD^", "HEAD"))
    device, app = SimpleNamespace(kind=DeviceKind.SIMULATOR), SimpleNamespace(id="com.example.app")

    assert (reject_unsafe_flow(base, tree, ".maestro/a.yaml", device, app) is not None) == is_refused
