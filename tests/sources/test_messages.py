import pytest

from autofix.sources.messages import commit_message


@pytest.mark.parametrize(
    ("history", "subject"),
    [
        ([], "Keep the last row"),
        (["feat: add export", "fix(io): close files"], "fix: keep the last row"),
        (["parser: Accept tabs", "docs: Explain tabs", "cli: Add a flag"], "parser: Keep the last row"),
        (["BUG: Close files", "ENH: Add export"], "BUG: Keep the last row"),
        (["added export.", "closed files."], "keep the last row."),
    ],
)
def test_the_subject_follows_the_history(history, subject):
    assert commit_message("Rows vanish", "Keep the last row", history, ["src/parser.py"]) == f"{subject}\n"


def test_without_a_subject_the_title_serves():
    assert commit_message("parse() drops a row", "", [], []) == "Fix: parse() drops a row\n"
    assert commit_message("parse() drops a row", "", ["fix: one"], []) == "fix: parse() drops a row\n"
    assert commit_message("Rows vanish", "word " * 30, [], []).startswith("Fix: Rows vanish\n\nword word")


def test_an_agent_cannot_sign_mention_close_or_switch_off_ci():
    summary = "Keep it [skip ci]\n\nFixes #12, thanks @someone\n\nSigned-off-by: Another <a@example.com>"
    message = commit_message("Rows vanish", summary, [], [])
    assert not [text for text in ("[skip ci]", "#12", "@someone", "Signed-off-by") if text in message]
