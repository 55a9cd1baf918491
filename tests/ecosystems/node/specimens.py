"""One small project, spelled for each runner."""

import json
from dataclasses import dataclass, replace

from autofix.contracts.roles import Role
from autofix.contracts.runs import TestRef
from tests.ecosystems.contract import Specimen, Variant

SOURCE = """\
function add(a, b) {
  return a - b;
}
function parse(text) {
  return text.trim();
}
"""


def manifest(test, dev=None, scripts=None, **keys):
    scripts = {"test": test, **(scripts or {})}
    return json.dumps({"name": "calc", "version": "1.0.0", "scripts": scripts, "devDependencies": dev or {}, **keys})


@dataclass(frozen=True)
class Dialect:
    script: str
    dependencies: dict
    imports: str
    equal: str
    """With {} for the actual and the expected value."""
    suffix: str = "js"
    is_module: bool = False
    ending: str = ""
    parameter: str = ""

    def path(self, name):
        return f"test/{name}.test.{self.suffix}"

    def source(self, text=SOURCE):
        return text + ("export { add, parse };\n" if self.is_module else "module.exports = { add, parse };\n")

    def test(self, name, body, modifier=""):
        return f"test{modifier}('{name}', ({self.parameter}) => {{\n  {body};{self.ending}\n}});\n"

    def file(self, *parts):
        calc = (
            "import * as calc from '../src/calc.js';" if self.is_module else "const calc = require('../src/calc.js');"
        )
        return f"{self.imports}\n{calc}\n{''.join(parts)}"

    def variant(self, name, body):
        return Variant(
            {self.path(name): self.file(self.test(name, body))}, TestRef(file=self.path(name), function=name)
        )

    def specimen(self, extra=None, **keys):
        main, equal = self.path("calc"), self.equal.format
        tests = self.file(
            self.test("adds zero", equal("calc.add(1, 0)", 1)),
            self.test("parses (nothing)", "calc.parse(null)"),
            self.test("adds", equal("calc.add(1, 2)", 3)),
            self.test("later", equal(1, 2), ".skip"),
            self.test("twin", equal(1, 1)),
            self.test("twin", equal(1, 2)),
            self.test("multiplies", "calc.multiply(2, 2)"),
            self.test("stumbles", "[].multiply(2)"),
        )
        keys |= {"type": "module"} if self.is_module else {}
        source = f"src/calc.{self.suffix}"
        return Specimen(
            name="node",
            files={
                "package.json": manifest(self.script, self.dependencies, **keys),
                source: self.source(),
                main: tests,
                **(extra or {}),
            },
            passing=TestRef(file=main, function="adds zero"),
            assertion=TestRef(file=main, function="adds"),
            assertion_text="calc.add(1, 2)",
            project_exception=TestRef(file=main, function="parses (nothing)"),
            skipped=TestRef(file=main, function="later"),
            duplicates=(TestRef(file=main, function="twin"),) * 2,
            fix={source: self.source(SOURCE.replace("a - b", "a + b"))},
            unloadable=Variant({self.path("broken"): self.file("const = ;\n")}, TestRef(file=self.path("broken"))),
            crash=self.variant(
                "crash", "process.kill(process.pid, 'SIGKILL')" if self.suffix == "ts" else "process.exit(0)"
            ),
            hang=self.variant("hang", "for (;;) {}"),
            roles={source: Role.SOURCE, main: Role.TEST, "test/fixtures/a.json": Role.SUPPORT},
            needs=("node", "npm"),
        )


ASSERT = "const assert = require('node:assert');"
NODE_TEST = Dialect(
    "node --test",
    {},
    f"{ASSERT} const {{ test, describe, beforeEach }} = require('node:test');",
    "assert.equal({}, {})",
)
JEST = Dialect("jest --bail --coverage", {"jest": "^30"}, "", "expect({}).toBe({})")
MOCHA = Dialect("mocha --bail --retries 2", {"mocha": "^11"}, f"{ASSERT} const test = it;", "assert.equal({}, {})")
TAPE = Dialect(
    "tape 'test/*.js'",
    {"tape": "^5"},
    "const test = require('tape');",
    "t.equal({}, {})",
    ending=" t.end();",
    parameter="t",
)
VITEST = Dialect(
    "vitest --coverage --bail 1",
    {"vitest": "^4"},
    "import { test, expect, describe, beforeEach } from 'vitest';",
    "expect({}).toBe({})",
    suffix="ts",
    is_module=True,
)
TAP = replace(
    TAPE,
    script="tap test/*.js",
    dependencies={"tap": "^16"},
    imports="const tap = require('tap'); const test = tap.test.bind(tap); test.skip = tap.skip.bind(tap);",
)
AVA = Dialect(
    "ava --fail-fast", {"ava": "^6"}, "import test from 'ava';", "t.is({}, {})", is_module=True, parameter="t"
)
UVU = Dialect("uvu test", {"uvu": "^0.5"}, f"{ASSERT} const {{ test }} = require('uvu');", "assert.equal({}, {})")
BUN = Dialect("bun test", {}, "import { test, expect } from 'bun:test';", "expect({}).toBe({})", is_module=True)
OLD_JEST = Dialect("jest test/calc && jest --env=node", {"jest": "^22"}, "", "expect({}).toBe({})")
