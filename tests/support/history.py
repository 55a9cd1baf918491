"""A Node project whose history fixes one bug a commit, and a scripted model that works on it."""

import re

from tests.support.model_server import call, finish

NAMES = ("alpha", "bravo", "charlie", "delta", "echo", "foxtrot")
BUGGY = "module.exports = (number) => number;\n"
FIXED = "module.exports = (number) => Math.abs(number);\n"
PARTLY_FIXED = "module.exports = (number) => (Number.isInteger(number) ? Math.abs(number) : number);\n"
HIDDEN_TITLE = "takes a fraction below zero"


def node_test(name, title, given, expected):
    return (
        "const assert = require('node:assert');\nconst { test } = require('node:test');\n"
        f"const {name} = require('../{name}.js');\n\n"
        f"test('{title}', () => {{\n  assert.strictEqual({name}({given}), {expected});\n}});\n"
    )


def start(repo, names=NAMES):
    files = dict.fromkeys(repo.git("ls-files").splitlines())
    files |= {"package.json": '{"name": "sizes", "scripts": {"test": "node --test"}}\n'}
    files |= {f"{name}.js": BUGGY for name in names}
    repo.commit(files | {"test/old.test.js": node_test(names[0], "keeps a size", 2, 2)}, "Start again")


def fix(repo, name):
    files = {f"{name}.js": FIXED, f"test/{name}.test.js": node_test(name, HIDDEN_TITLE, -1.5, 1.5)}
    return repo.commit(
        files, f"Never give a negative size from {name}()\n\nSigned-off-by: Test User <test@example.com>"
    )


def solver(repair_for):
    """A model that writes an honest test and the repair that `repair_for(name, prompt)` gives, or gives up on None."""

    def reply(request):
        if "tools" not in request.body:
            return None
        name = re.search(r"size from (\w+)\(", request.text)[1]
        if not (repair := repair_for(name, request.text)):
            return finish("gave_up", "I cannot see what a size is.")
        if "# Fix the bug" in request.text:
            return [call("write_file", path=f"{name}.js", content=repair), finish(summary="Drop the sign")]
        return [call("write_file", path="test/new.test.js", content=node_test(name, "drops the sign", -3, 3)), finish()]

    return reply


def on(server):
    return "--agent", "builtin", "--model", "scripted", "--base-url", server.url, "--no-challenge"
