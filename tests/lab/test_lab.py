from autofix.lab.lab import Lab
from autofix.lab.run_cache import results_of
from tests.lab.scripted import FILES, SETTINGS
from tests.support.labs import open_lab
from tests.support.repos import Repo


def test_a_later_job_expects_the_suite_to_take_as_long_as_it_did(tmp_path):
    first = open_lab(Repo(tmp_path / "repo", FILES).path, SETTINGS)
    assert first.expected_seconds() is None
    seconds = first.test(first.base.id).execution.seconds

    later = Lab(first.inputs, first.base_commit, home=first.home, source=first.source, folder=tmp_path / "later")
    assert later.expected_seconds() == seconds > 0


def test_results_are_found_among_stored_runs_of_other_types(tmp_path):
    lab = open_lab(Repo(tmp_path / "repo", FILES).path, SETTINGS)
    tested, checked = lab.test(lab.base.id), lab.check(lab.base.id, ["code.txt"])
    assert results_of(tested.execution, lab.folder) == tested.results != ()
    assert results_of(checked.execution, lab.folder) == ()
