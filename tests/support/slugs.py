"""The cheapest real project: node:test without dependencies, and a shell script for an agent."""

import shlex

ISSUE = "slug() keeps capitals\n\nslug('Hello World') gives 'Hello-World'. A slug should be in lower case."
_TEST = """const assert = require('node:assert');
const {{ test }} = require('node:test');
const {{ slug }} = require('../src/slug');

test('{}', () => {{
  assert.strictEqual(slug('{}'), '{}');
}});
"""
PROJECT = {
    "package.json": '{"name": "slugs", "version": "1.0.0", "scripts": {"test": "node --test"}}\n',
    "src/slug.js": "exports.slug = (title) => title.split(' ').join('-');\n",
    "test/spaces.test.js": _TEST.format("spaces", "a b", "a-b"),
}
TURNS = {
    "reproduce": {"test/capitals.test.js": _TEST.format("capitals", "Hello World", "hello-world")},
    "repair": {
        "src/slug.js": "exports.slug = (title) => title.toLowerCase().split(' ').join('-');\n",
        "docs/slugs.md": "Slugs are in lower case.\n",
    },
    "challenge": {"test/shouting.test.js": _TEST.format("shouting", "STOP IT", "stop-it")},
}
CHANGE = TURNS["reproduce"] | TURNS["repair"]


def agent(script, turns=TURNS):
    """The options for an agent that writes these files. It leaves a child behind, which autofix must end."""
    lines = ["sleep 600 >/dev/null 2>&1 &", 'case "$AUTOFIX_TASK_FILE" in']
    for kind, files in turns.items():
        lines.append(f"*-{kind}.json)")
        for name, text in files.items():
            lines.append(f"mkdir -p ./{name.rpartition('/')[0]}; printf %s {shlex.quote(text)} > {name}")
        lines.append(";;")
    script.write_text("\n".join([*lines, "esac\n"]))
    return "--agent-command", shlex.join(["sh", str(script)])
