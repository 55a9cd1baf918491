from autofix.server.shared_store import HandledCommands


def test_the_note_of_handled_commands_keeps_its_stored_keys():
    stored = {"orders": ["job.1-ab"], "ciRounds": 1, "needs": None}
    handled = HandledCommands.model_validate(stored)
    assert (handled.commands, handled.model_dump(mode="json")) == (("job.1-ab",), stored)
