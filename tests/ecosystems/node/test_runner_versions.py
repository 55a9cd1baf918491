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


@pytest.mark.parametrize(("version", "is_told"), [("0.30.1", False), ("0.34.6", True), ("3.0.0", True)])
def test_only_a_vitest_that_knows_the_flag_is_told_not_to_bail(tmp_path, version, is_told):
    write(tmp_path, {"node_modules/vitest/package.json": f'{{"version": "{version}"}}'})
    [process] = recognise(NodeStep(("vitest",), ".")).processes(NodeRun(tmp_path, tmp_path, tmp_path, None))
    assert ("--bail=0" in process.argv) is is_told
    assert ("--coverage.enabled=false" in process.argv) is (version == "3.0.0")


@pytest.mark.parametrize(
    ("node", "manifest", "options"),
    [
        ((20, 19), "{}", "--no-experimental-detect-module"),
        ((18, 20), "{}", None),
        ((22, 0), '{"type": "module"}', None),
    ],
)
def test_a_require_hook_gets_the_test_files_before_node_takes_them_for_modules(tmp_path, node, manifest, options):
    write(tmp_path, {".mocharc.yml": "require: '@babel/register'", "package.json": manifest})
    run = NodeRun(tmp_path, tmp_path, tmp_path, None, node_version=node)
    [process] = recognise(NodeStep(("mocha",), ".")).processes(run)
    assert process.env.get("NODE_OPTIONS") == options
