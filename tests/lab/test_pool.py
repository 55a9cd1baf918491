from types import SimpleNamespace

import pytest

from autofix.config.proposal import ProposedCommands
from autofix.host import files
from autofix.lab import check_copy, pool
from tests.ecosystems.registry import serving
from tests.lab.scripted import FILES, SETTINGS, shell
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return open_lab(Repo(tmp_path_factory.mktemp("repo"), FILES | {"folder/file": "kept\n"}).path, SETTINGS)


def installation(lab, tree=None):
    """Differs each time that set-up runs."""
    return shell(lab, tree or lab.base.id, "cat deps/stamp")[0]


def test_what_a_run_does_is_reported_and_undone(lab):
    first = installation(lab)
    _, execution = shell(lab, lab.base.id, "echo x > code.txt; rm test.sh; touch setup.sh; mkdir new; touch new/a")
    assert (sorted(execution.rewritten), execution.created) == (["code.txt", "test.sh"], ("new/",))
    assert shell(lab, lab.base.id, "test -f test.sh; test ! -e new; cat code.txt")[0] == "base"
    assert installation(lab) == first


def test_a_folder_turned_into_a_link_is_not_followed(lab, tmp_path):
    (tmp_path / "file").write_text("the user's")
    shell(lab, lab.base.id, f"rm -r folder; ln -s {tmp_path} folder")
    assert shell(lab, lab.base.id, "cat folder/file")[0] == "kept"
    assert (tmp_path / "file").read_text() == "the user's"


def test_a_run_that_edits_what_was_installed_costs_a_new_set_up(lab):
    first = installation(lab)
    assert shell(lab, lab.base.id, "echo poison > deps/stamp")[1].rewritten == ("deps/stamp",)
    assert installation(lab) not in (first, "poison")


def test_installed_folders_are_walked_once_for_each_run(lab, monkeypatch):
    installation(lab)
    walks, walk = [], files.change_times
    monkeypatch.setattr(files, "change_times", lambda *it, **more: walks.append(walk(*it, **more)) or walks[-1])
    installation(lab, tree_with(lab, {"code.txt": "changed\n"}))
    assert sum("deps/stamp" in stamps for stamps in walks) == 1


def test_trees_with_the_same_manifests_share_a_copy(lab):
    assert installation(lab, tree_with(lab, {"code.txt": "changed\n"})) == installation(lab)


def test_changed_manifests_get_a_copy_for_that_tree_alone(lab):
    shared = installation(lab)
    changed = tree_with(lab, {"setup.sh": FILES["setup.sh"] + "touch deps/extra\n"})
    private = shell(lab, changed, "test -f deps/extra; cat deps/stamp")[0]
    sibling = installation(lab, tree_with(lab, {"code.txt": "changed\n"}, changed))
    assert len({shared, private, sibling}) == 3
    assert shell(lab, lab.base.id, "test ! -e deps/extra; cat deps/stamp")[0] == shared


def test_the_trees_that_derive_from_a_change_share_its_set_up(lab):
    change = tree_with(lab, {"setup.sh": FILES["setup.sh"] + "touch deps/other\n"})
    twin = tree_with(lab, {"code.txt": "twin\n"}, change)
    with pool.judging(change):
        assert installation(lab, twin) == installation(lab, change) != installation(lab)
        assert shell(lab, twin, "cat code.txt")[0] == "twin"
    assert installation(lab, twin) != installation(lab, change)


def test_a_build_cache_lasts_for_a_job_and_no_longer(tmp_path):
    repo = Repo(tmp_path, FILES)
    job, next_job = open_lab(repo.path, SETTINGS), open_lab(repo.path, SETTINGS)

    def cached(lab):
        return lab.execute(lab.base.id, lambda checkout: (checkout.build_dir / "object").exists())[0]

    job.execute(job.base.id, lambda checkout: (checkout.build_dir / "object").touch())
    assert (cached(job), cached(next_job)) == (True, False)
    assert installation(job) == installation(next_job)


def test_the_next_job_notices_a_damaged_environment(tmp_path):
    repo = Repo(tmp_path, FILES)
    job, next_job = open_lab(repo.path, SETTINGS), open_lab(repo.path, SETTINGS)
    head = job.execute(job.base.id, lambda checkout: checkout.env_dir / "git" / "HEAD")[0]
    whole = head.read_bytes()

    head.write_bytes(b"")

    assert next_job.execute(next_job.base.id, lambda _: head.read_bytes())[0] == whole


def test_a_changes_set_up_reaches_the_users_and_the_bases_registries_and_no_other_local_server(tmp_path, monkeypatch):
    def asking(*addresses):
        tries = (f"bash -c ': </dev/tcp/{each[7:].replace(':', '/')}' && echo {each} >>reached" for each in addresses)
        return "\n".join([*tries, "true\n"])

    with serving(tmp_path) as users, serving(tmp_path) as bases, serving(tmp_path) as other:
        monkeypatch.setenv("GOPROXY", users)
        lab = open_lab(Repo(tmp_path / "repo", FILES | {"setup.sh": asking(bases)}).path, SETTINGS)
        changed = tree_with(lab, {"setup.sh": asking(users, bases, other)})
        assert shell(lab, changed, "cat reached")[0].split() == [users, bases]


def test_an_agents_setup_command_reaches_no_local_server_that_it_names(tmp_path):
    with serving(tmp_path) as address:
        script = f"bash -c ': </dev/tcp/{address[7:].replace(':', '/')}' && echo {address} >said || echo closed >said"
        proposed = ProposedCommands(project={"framework": "junit"}, commands={"setup": ["sh", "-c", script]})
        lab = open_lab(Repo(tmp_path / "repo", FILES).path, proposed.over(SETTINGS))
        assert shell(lab, lab.base.id, "cat said")[0] == "closed"


def test_versions_that_nothing_pins_are_resolved_again_the_next_day(tmp_path, monkeypatch):
    repo = Repo(tmp_path, FILES)
    monkeypatch.setattr(type(open_lab(repo.path, SETTINGS).project), "has_unlocked_versions", lambda _: True, False)

    def installed_on(day):
        monkeypatch.setattr(check_copy, "date", SimpleNamespace(today=lambda: day))
        return installation(open_lab(repo.path, SETTINGS))

    assert installed_on("Monday") == installed_on("Monday") != installed_on("Tuesday")
