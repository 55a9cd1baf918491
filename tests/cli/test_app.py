import pytest

from autofix.cli import error_handler


@pytest.mark.parametrize(("words", "flag"), [([], "--version"), (["fix"], "--no-publish")])
def test_help_names_no_type_for_a_flag(words, flag, capfd):
    assert error_handler.run([*words, "--help"]) == 0
    shown = capfd.readouterr().out
    assert (flag in shown, "<bool>" in shown) == (True, False)
