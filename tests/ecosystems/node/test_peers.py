from autofix.ecosystems.node import peers
from tests.ecosystems.node.specimens import manifest
from tests.ecosystems.node.test_project import lab_of


def test_only_the_unlisted_peers_that_ci_adds_are_installed(tmp_path):
    wanted = {"react": "*", "react-native": ">=0.60", "expo": "*", "listed": "*"}
    commands = "yarn add react@17.0.2 listed@2 codecov && npm i --no-save 'react-native@${{ matrix.version }}'"
    files = {
        "package.json": manifest("jest", {"listed": "1"}, peerDependencies=wanted),
        ".github/workflows/ci.yml": f"jobs:\n  test:\n    steps:\n      - run: {commands}\n",
    }
    assert peers.added_by_ci(lab_of(tmp_path, files).project.package) == ["react@17.0.2", "react-native@>=0.60"]
