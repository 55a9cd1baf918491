"""Quote the statement at which a test failed. It usually shows the input and the expected value."""

from autofix.contracts.runs import TestResult
from autofix.host.redact import without_secrets
from autofix.host.tree import Tree

_MOST_LINES = 6
_LONGEST = 400


def failed_statement(tree: Tree, test: TestResult) -> str:
    """Return the statement on one line, or an empty text if the runner did not say where the test failed."""
    failure = test.failure
    if not (failure and failure.file and failure.line and failure.file in tree):
        return ""
    lines = tree.text(failure.file).split("\n")[failure.line - 1 :][:_MOST_LINES]
    statement = ""
    for line in lines:
        statement = f"{statement} {line.strip()}".strip()
        if sum(map(statement.count, "([{")) <= sum(map(statement.count, ")]}")):
            break
    return without_secrets(statement)[:_LONGEST]
