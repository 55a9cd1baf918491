import pytest

from autofix.ecosystems.node.recognition import recognise
from autofix.ecosystems.node.runners import NodeRun
from autofix.ecosystems.node.scripts import NodeStep
from tests.support.repos import write


@pytest.mark.parametrize(("version", "is_told"), [("3.5.3", False), ("4.0.0", True), ("10.8.2", True)])
def test_only_a_mocha_that_knows_the_flag_is_told_to_exit(tmp_path, version, is_told):
    write(tmp_path, {"node_modules/mocha/package.json": f'{{"version": "{version}"}}'})
    [process] = recognise(NodeStep(("mocha",), ".")).processes(NodeRun(tmp_path, tmp_path, tmp_path, None))
    assert ("--exit" in process.argv) is is_told
