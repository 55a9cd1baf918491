from autofix.contracts.runs import Outcome
from autofix.ecosystems.python.manifests import FolderFiles, Manifests
from tests.support.labs import open_lab
from tests.support.repos import Repo, write


def manifests_of(folder, files, root="."):
    write(folder, files)
    return Manifests(FolderFiles(folder), root)


def lab_of(folder, files, settings=None):
    return open_lab(Repo(folder, files).path, settings)


def outcomes(run):
    assert run.problem is None
    return {result.function or result.file: result.outcome.value for result in run.results}


def assert_all_pass(run, count):
    assert run.problem is None
    assert [result.failure for result in run.having(Outcome.FAILED)] == []
    assert len(run.having(Outcome.PASSED)) == count
