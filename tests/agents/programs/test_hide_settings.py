from autofix.agents.programs.hide_settings import names_in, settings_hidden
from tests.support.repos import write

FILES = {".Gemini/settings.json": "theirs", "calc.py": "code"}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_settings_are_away_while_the_agent_works_and_come_back_unchanged(tmp_path):
    write(tmp_path / "tree", FILES)
    with settings_hidden(tmp_path / "tree", [".gemini", ".aider.*"], tmp_path / "shelf", tmp_path / "unapplied"):
        assert contents(tmp_path / "tree") == {"calc.py": "code"}
        write(tmp_path / "tree", {".Gemini/settings.json": "the agent's", ".aider.cache": "litter"})
    assert contents(tmp_path / "tree") == FILES


def test_what_the_agent_writes_in_their_place_is_kept_aside(tmp_path):
    write(tmp_path / "tree", {".aider.conf.yml": "theirs"})
    edits = {".aider.conf.yml": "changed", ".mcp.json": "new"}
    with settings_hidden(tmp_path / "tree", [".mcp.json", ".aider.*"], tmp_path / "shelf", tmp_path / "unapplied"):
        write(tmp_path / "tree", edits | {".aider.cache": "litter"})
    assert contents(tmp_path / "tree") == {".aider.conf.yml": "theirs"}
    assert (contents(tmp_path / "unapplied"), names_in(tmp_path / "unapplied")) == (edits, list(edits))


def test_what_a_killed_run_left_on_the_shelf_comes_back(tmp_path):
    write(tmp_path, {"shelf/.Gemini/settings.json": "theirs", "tree/calc.py": "code"})
    with settings_hidden(tmp_path / "tree", [], tmp_path / "shelf", tmp_path / "unapplied"):
        assert contents(tmp_path / "tree") == FILES


def test_a_link_on_the_way_is_never_followed(tmp_path):
    theirs = {".github/hooks/start.json": "theirs", ".github/notes.md": "notes"}
    write(tmp_path / "tree", theirs)
    write(tmp_path / "elsewhere", {"hooks/start.json": "the user's"})
    with settings_hidden(tmp_path / "tree", [".github/hooks"], tmp_path / "shelf", tmp_path / "unapplied"):
        assert contents(tmp_path / "tree") == {".github/notes.md": "notes"}
        (tmp_path / "tree/.github").rename(tmp_path / "moved")
        (tmp_path / "tree/.github").symlink_to(tmp_path / "elsewhere")
    assert contents(tmp_path / "elsewhere") == {"hooks/start.json": "the user's"}
    assert contents(tmp_path / "tree") == {".github/hooks/start.json": "theirs"}
