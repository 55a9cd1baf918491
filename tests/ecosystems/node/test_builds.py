"""A build runs once for each state of the files, at its place in the test script."""

import json

from autofix.contracts.runs import Outcome, TestRef
from tests.ecosystems.node.specimens import NODE_TEST, manifest
from tests.ecosystems.node.test_project import lab_of
from tests.support.labs import tree_with


def was_built(lab, run):
    return "did not run again" not in (lab.folder / run.execution.log).read_text()


def test_a_build_between_two_runners_is_repeated_only_for_other_files(tmp_path):
    test = NODE_TEST.imports + "test('greets', () => assert.equal(require('./%s/w.js'), 'hello'));"
    files = {
        "package.json": manifest("node --test a.test.js && cp -r src dist && node --test b.test.js"),
        "src/w.js": "module.exports = 'helo';",
        "a.test.js": test % "src",
        "b.test.js": test % "dist",
    }
    lab = lab_of(tmp_path, files)
    fix = tree_with(lab, {"src/w.js": "module.exports = 'hello';"})
    runs = [lab.test(lab.base.id), lab.test(fix), lab.test(fix, repeat=1)]
    assert [len(run.having(Outcome.PASSED)) for run in runs] == [0, 2, 2]
    assert [was_built(lab, run) for run in runs] == [True, True, False]

    unread = lab.test(tree_with(lab, {"a.test.js": files["a.test.js"] + "\n", "c.test.js": ""}, fix))
    assert (len(unread.having(Outcome.PASSED)), was_built(lab, unread), unread.execution.rewritten) == (2, False, ())
    assert was_built(lab, lab.test(tree_with(lab, {"src/new.js": ""}, fix)))


def test_only_a_run_whose_tests_load_built_files_builds(tmp_path):
    test = NODE_TEST.imports + "const word = require('%s'); test('greets', () => assert.equal(word, 'hello'));"
    files = {
        "package.json": manifest("node --test test/*.js", scripts={"build": "cp -r src dist"}, main="dist/w.js"),
        "src/w.js": "module.exports = 'hello';",
        "test/source.js": test % "../src/w.js",
        "test/built.js": test % "..",
    }
    lab = lab_of(tmp_path, files)
    assert len(lab.test(lab.base.id).having(Outcome.PASSED)) == 2
    runs = [lab.test(lab.base.id, [TestRef(file=f"test/{name}.js")]) for name in ("source", "built")]
    assert [len(run.having(Outcome.PASSED)) for run in runs] == [1, 1]
    assert [[command.argv[1] for command in run.execution.commands] for run in runs] == [["node"], ["cp", "node"]]


def test_a_package_is_built_once_a_run_and_not_again_for_a_change_elsewhere(tmp_path):
    def package(name, needs):
        text = manifest("node --test a.test.js", needs, {"build": f"cp -r src {name}"}, name=name, main=f"{name}/w.js")
        loaded = next(iter(needs), f"./{name}/w.js")
        test = f"{NODE_TEST.imports}test('loads', () => {{ require('{loaded}'); }});"
        return {f"{name}/package.json": text, f"{name}/src/w.js": "", f"{name}/a.test.js": test}

    files = package("low", {}) | package("mid", {"low": "*"}) | package("top", {"mid": "*"})
    lab = lab_of(tmp_path, files | {"package.json": json.dumps({"workspaces": ["low", "mid", "top"]})})

    def built(change):
        tree = tree_with(lab, change)
        run = both.test(tree)
        assert len(run.having(Outcome.PASSED)) == len(run.results) > 1
        return [it.argv[-1] for it in run.execution.commands if it.argv[1] == "cp" and it.seconds]

    both = lab.covering(tree_with(lab, {"mid/src/w.js": "1"}))
    assert built({"mid/src/w.js": "1"}) == ["low", "mid"]
    assert built({"mid/src/w.js": "2"}) == ["mid"]
