"""A small feature for the Node project that needs no download, and the turns that build it."""

import json

GOAL = "Add median()\n\nFor an even count it is the mean of the middle two."
PLAN = "Sort a copy, and call the middle index pivotal."
_MEDIAN = """module.exports = (numbers) => {
  const sorted = [...numbers].sort((a, b) => a - b);
  const half = Math.floor(sorted.length / 2);
  return %s;
};
"""
RIGHT = _MEDIAN % "sorted.length % 2 ? sorted[half] : (sorted[half - 1] + sorted[half]) / 2"
ODD_ONLY = _MEDIAN % "sorted[half]"
TESTS = "test/median.acceptance.test.js"


def design(approach="median.js exports median(numbers).", program="node", prints="median 2"):
    code = "console.log('median', require('./median.js')([3, 1, 2]))"
    paper = {
        "goal": "Users get the median of a list.",
        "approach": approach,
        "files": ["median.js"],
        "test_strategy": "Odd and even counts.",
        "scenarios": [{"name": "three numbers", "run": [program, "-e", code], "prints": [prints]}],
    }
    return {"files": {"autofix-design.yml": json.dumps(paper), "autofix-plan.md": PLAN}}


def review(*blockers):
    return {"files": {"autofix-review.yml": json.dumps({"blockers": blockers, "remarks": ["Reads well."]})}}


def acceptance(even=2.5, more=""):
    text = f"""const test = require("node:test");
const assert = require("node:assert");
test("odd", () => assert.strictEqual(require("../median.js")([9, 1, 5]), 5));
test("even", () => assert.strictEqual(require("../median.js")([4, 1, 2, 3]), {even}));
{more}"""
    return {"files": {TESTS: text}}


def code(text):
    return {"files": {"median.js": text}, "summary": "Add median()"}
