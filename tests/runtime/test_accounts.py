import pytest

from autofix.config.load import load_user_config
from autofix.contracts.forges import ForgeSite, Repository
from autofix.runtime import accounts

REPOSITORY = Repository(site=ForgeSite(kind="gitea", url="http://tea.example:3000/git"), path="acme/prices")


@pytest.mark.parametrize(
    "settings",
    [
        "# Mine.\n",
        "\ufeff# Mine.\r\nsandbox: auto\r\n",
        "publish_to:\n# Mine.\nforges:\n",
        "publish_to: [https://github.com/acme/prices]  # Mine.\n",
    ],
)
def test_what_autofix_notes_keeps_the_users_comments_and_link(home, tmp_path, settings):
    (tmp_path / "dotfile").write_text(settings, encoding="utf-8")
    home.root.mkdir()
    home.config_file.symlink_to(tmp_path / "dotfile")
    assert not accounts.may_push_to(home, REPOSITORY)

    accounts.add_forge(home, REPOSITORY.site.url, "gitea")
    for _ in range(2):
        accounts.allow_pushes_to(home, REPOSITORY)

    assert load_user_config(tmp_path / "dotfile").publish_to.count(REPOSITORY.url) == 1
    assert (tmp_path / "dotfile").read_text().count("# Mine.") == 1
    assert accounts.site_named(home, "tea.example:3000") == REPOSITORY.site
