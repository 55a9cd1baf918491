"""The smallest real project: a shell script for set-up, so that the lab's own work is all that a test waits for."""

from autofix.config.settings import Commands, Settings

REPORT = """<testsuite><testcase classname="check" name="runs"/></testsuite>"""
FILES = {
    "setup.sh": "mkdir -p deps && mktemp -u XXXXXXXXXX > deps/stamp\n",
    "test.sh": f"echo '{REPORT}' > report.xml\n",
    "code.txt": "base\n",
}
SETTINGS = Settings(commands={"junit": Commands(setup=("sh", "setup.sh"), test=("sh", "test.sh"), report="report.xml")})


def shell(lab, tree, script):
    """What a script prints in a check copy of the tree, and what the lab saw of it."""
    done, execution = lab.execute(tree, lambda checkout: checkout.run(["sh", "-ec", script]))
    assert done.ok, done.output
    return done.output.strip(), execution
