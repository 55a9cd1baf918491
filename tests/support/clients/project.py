"""A project with a bug whose tests need no download, so that a whole job runs without a network."""

import json
import shlex

ISSUE = "mean() of no numbers is NaN\n\nIt should be 0."
_TEST = """const test = require("node:test");
const assert = require("node:assert");
const mean = require("../mean.js");
test("%s", () => assert.strictEqual(mean(%s), %s));
"""
_MEAN = "module.exports = (numbers) => numbers.reduce((a, b) => a + b, 0) / %s;\n"
PROJECT = {
    "package.json": json.dumps({"name": "mean", "version": "1.0.0", "scripts": {"test": "node --test"}}),
    "mean.js": _MEAN % "numbers.length",
    "test/mean.test.js": _TEST % ("two numbers", "[1, 3]", 2),
}
CHANGES = {
    "reproduce": {"test/empty.test.js": _TEST % ("no numbers", "[]", 0)},
    "repair": {"mean.js": _MEAN % "Math.max(numbers.length, 1)"},
    "challenge": {"test/single.test.js": _TEST % ("one number", "[4]", 4)},
}


def writing(files):
    """A shell command."""
    return " && ".join(shlex.join(["printf", "%s", text]) + f" > {shlex.quote(name)}" for name, text in files.items())


def result_for(task):
    identity = {key: task[key] for key in ("jobId", "taskId", "handoffNonce")}
    return json.dumps(identity | {"status": "done", "summary": "Let mean() take an empty list"})
