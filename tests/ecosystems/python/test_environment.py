"""Real environments, built by uv from the package index."""

import base64
import http.server
import io
import os
import pwd
import threading
import zipfile
from pathlib import Path

import pytest

from autofix.config.settings import Grants, Settings
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.runs import TestRef
from autofix.ecosystems.python.declarations import Declarations
from autofix.ecosystems.python.interpreter import find_interpreter
from autofix.host import locks
from autofix.proof.case import Case
from autofix.proof.gates import baseline
from tests.ecosystems.python.projects import assert_all_pass, lab_of, manifests_of, outcomes
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo, write
from tests.support.tools import need

slow = pytest.mark.slow


def test_a_failure_names_the_command_the_cause_and_the_remedy(tmp_path):
    lab = lab_of(tmp_path, {"requirements.txt": "six==0.0.0.1", "test_a.py": ""})
    with pytest.raises(EnvironmentFault, match=r"(?s)`uv pip install six==0.0.0.1 pytest`.*no version of six.*--with"):
        lab.pool.environment()


def test_unchanged_files_come_from_bytecode_and_changed_ones_never(tmp_path):
    need("bwrap")  # `os.access` does not know of Landlock's rules
    test = """
        import os, shop
        def test_price():
            assert shop.PRICE == 2
        def test_compiled():
            assert os.path.exists(shop.__spec__.cached) and not os.access(shop.__spec__.cached, os.W_OK)
    """
    lab = lab_of(tmp_path, {"shop.py": "PRICE = 1", "test_shop.py": test})
    run = lab.test(tree_with(lab, {"shop.py": "PRICE = 2"}))
    assert outcomes(run)["test_price"] == "passed"
    assert run.execution.created == ()
    assert outcomes(lab.test(lab.base.id)) == {"test_price": "failed", "test_compiled": "passed"}
    edited = tree_with(lab, {"test_shop.py": test.replace("== 2", "== 1")})
    for repeat in (1, 2):  # the second comes from the job's own cache
        assert outcomes(lab.test(edited, [TestRef(file="test_shop.py")], repeat=repeat))["test_price"] == "passed"


def test_a_second_copy_is_cloned_and_runs_its_own_files(tmp_path, monkeypatch):
    test = """
        import shop, sys
        def test_price():
            assert shop.PRICE == 1
            assert sys._getframe().f_code.co_filename == __file__ == shop.__file__.replace("shop.py", "test_shop.py")
    """
    lab = lab_of(tmp_path, {"shop.py": "PRICE = 1", "test_shop.py": test})
    lab.pool.environment()
    monkeypatch.setattr(lab.project, "set_up", lambda _: pytest.fail("It was installed again."))
    with locks.hold(lab.pool.folder_for(lab.base.id) / "0.lock"):
        assert outcomes(lab.test(lab.base.id)) == {"test_price": "passed"}
        assert outcomes(lab.test(tree_with(lab, {"shop.py": "PRICE = 2"}))) == {"test_price": "failed"}


@slow
def test_an_old_pin_for_another_tool_does_not_stop_pytest(tmp_path):
    lab = lab_of(tmp_path, {"requirements.txt": "py==1.4.34", "test_a.py": "def test_a(tmpdir): ..."})
    assert outcomes(lab.test(lab.base.id)) == {"test_a": "passed"}


@slow
def test_a_lock_a_git_version_a_plugin_and_a_request(tmp_path):
    files = {
        "pyproject.toml": """
            [build-system]
            requires = ["hatchling", "hatch-vcs"]
            build-backend = "hatchling.build"
            [project]
            name = "shop"
            dynamic = ["version"]
            dependencies = ["six", "idna"]
            [tool.hatch]
            version.source = "vcs"
            build.hooks.vcs.version-file = "src/shop/_version.py"
            [tool.pytest.ini_options]
            addopts = "--timeout=60"
        """,
        "uv.lock": "[[package]]\nname = 'six'\nversion = '1.15.0'\n[[package]]\nname = 'idna'\nversion = '3.6'\n",
        "src/shop/__init__.py": "",
        "tests/test_shop.py": """
            import os, idna, six
            from shop._version import version
            def test_versions():
                assert (version, six.__version__, idna.__version__) == ("1.2.3", "1.15.0", "3.7")
            def test_no_file_is_shared_with_the_cache():
                assert os.stat(six.__file__).st_nlink == 1
        """,
    }
    Repo(tmp_path, files).git("tag", "v1.2.3")
    lab = open_lab(tmp_path, Settings(extra_requirements=("idna==3.7",)))
    assert_all_pass(lab.test(lab.base.id), 2)


@slow
def test_a_file_that_differs_from_the_lock_is_not_installed(tmp_path):
    lock = f"[[package]]\nname = 'six'\nversion = '1.15.0'\nwheels = [{{hash = 'sha256:{'0' * 64}'}}]"
    lab = lab_of(tmp_path, {"requirements.txt": "six", "uv.lock": lock, "test_a.py": ""})
    with pytest.raises(EnvironmentFault, match="Hash mismatch"):
        lab.pool.environment()


@slow
def test_plain_python_is_tested_although_the_base_does_not_build(tmp_path):
    setup = "from setuptools import setup\nsetup(name='calc', description=open('README').read())\n"
    lab = lab_of(tmp_path, {"setup.py": setup, "calc.py": "", "test_a.py": "import calc\ndef test_a(): ..."})
    assert outcomes(lab.test(lab.base.id)) == {"test_a": "passed"}
    assert lab.pool.not_installed() == ["the project's own metadata and programs"]
    with pytest.raises(EnvironmentFault, match="MANUAL"):
        lab.test(tree_with(lab, {"setup.py": setup.replace("README", "MANUAL")}))


@slow
def test_a_test_dependency_of_the_base_that_cannot_be_had_is_named_and_left_out(tmp_path):
    files = {
        "pyproject.toml": "",
        "requirements-test.txt": "six==0.0.0.1\nidna\nisort",
        "test_a.py": "import idna, subprocess\ndef test_a():\n    subprocess.run(['isort', '--version'])",
        "test_b.py": "import six",
    }
    lab = lab_of(tmp_path / "some", files)
    assert outcomes(lab.test(lab.base.id)) == {"test_a": "passed", "test_b.py": "failed"}
    [sentence] = baseline.judge(Case(lab, lab.base.id)).evidence.not_checked
    assert sentence == "Tests that need six, which could not be installed."
    with pytest.raises(EnvironmentFault, match=r"idna==0\.0\.0\.1"):
        lab.test(tree_with(lab, {"requirements-test.txt": "idna==0.0.0.1"}))
    with pytest.raises(EnvironmentFault, match="no version of six"):
        lab_of(tmp_path / "all", files | {"test_a.py": "import six"}).pool.environment()


@slow
def test_a_fix_in_a_compiled_extension_is_built(tmp_path):
    need("cc")
    source = """
        #include <Python.h>
        static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
        PyMODINIT_FUNC PyInit_fast(void) {
            PyObject *made = PyModule_Create(&module);
            PyModule_AddIntConstant(made, "PRICE", 1);
            return made;
        }
    """
    files = {
        "setup.py": "from setuptools import *\nsetup(name='shop', ext_modules=[Extension('fast', ['fast.c'])])",
        "fast.c": source,
        "test_fast.py": "import fast\ndef test_price():\n    assert fast.PRICE == 2",
    }
    lab = lab_of(tmp_path, files)
    assert outcomes(lab.test(lab.base.id)) == {"test_price": "failed"}
    assert outcomes(lab.test(tree_with(lab, {"fast.c": source.replace(", 1)", ", 2)")}))) == {"test_price": "passed"}


@slow
def test_a_django_project_that_only_knows_manage_py(tmp_path):
    files = {
        "requirements.txt": "django",
        "manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_settings')",
        "site_settings.py": """
            INSTALLED_APPS = ["shop"]
            DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}
        """,
        "shop/__init__.py": "",
        "shop/models.py": "from django.db import models\nclass Cart(models.Model):\n    pass",
        "shop/tests.py": """
            from django.test import TestCase
            from shop.models import Cart
            class Carts(TestCase):
                def test_one(self):
                    Cart.objects.create()
                    self.assertEqual(Cart.objects.count(), 1)
                test_again = test_one
        """,
    }
    lab = lab_of(tmp_path, files)
    assert_all_pass(lab.test(lab.base.id), 2)


@slow
def test_what_only_a_custom_django_runner_catches_fails_the_suite(tmp_path):
    files = {
        "requirements.txt": "django",
        "manage.py": """
            import os
            from django.core.management import execute_from_command_line
            os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_settings")
            execute_from_command_line()
        """,
        "site_settings.py": "TEST_RUNNER = 'strict.Runner'",
        "strict.py": """
            import warnings
            from django.test.runner import DiscoverRunner
            class Runner(DiscoverRunner):
                def run_suite(self, suite, **options):
                    warnings.simplefilter("error", UserWarning)
                    return super().run_suite(suite, **options)
        """,
        "shop/__init__.py": "def price(): return 1",
        "shop/tests.py": """
            from django.test import SimpleTestCase
            import shop
            class Prices(SimpleTestCase):
                def test_price(self):
                    self.assertEqual(shop.price(), 1)
        """,
    }
    lab = lab_of(tmp_path, files)
    assert_all_pass(lab.test(lab.base.id), 1)
    warns = {"shop/__init__.py": "import warnings\ndef price(): return warnings.warn('old') or 1"}
    assert outcomes(lab.test(tree_with(lab, warns))) == {"manage.py": "failed"}


@slow
def test_the_oldest_python_runs_the_tests_as_tox_does(tmp_path, monkeypatch):
    pyenv = Path(pwd.getpwuid(os.getuid()).pw_dir) / ".pyenv"
    if not any(pyenv.glob("versions/3.7.*")):
        pytest.skip("pyenv has no Python 3.7")
    monkeypatch.setenv("PYENV_ROOT", str(pyenv))
    files = {
        ".python-version": "3.7",
        "tox.ini": """
            [pytest]
            filterwarnings = error
            [testenv]
            changedir = tests
            setenv = DATA = {toxinidir}/tests/data.txt
            commands = pytest
        """,
        "tests/data.txt": "",
        "tests/test_shop.py": """
            import os, sys
            def test_place():
                assert sys.version_info[:2] == (3, 7) and os.path.samefile("data.txt", os.environ["DATA"])
            def test_failure():
                raise KeyError
        """,
        "examples/test_not_run.py": "raise ImportError",
    }
    lab = lab_of(tmp_path, files)
    assert outcomes(lab.test(lab.base.id)) == {"test_place": "passed", "test_failure": "failed"}


def test_a_python_that_cannot_be_had_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    lab = lab_of(tmp_path, {"pyproject.toml": "[project]\nrequires-python = '>=3.99'", "test_a.py": ""})
    with pytest.raises(EnvironmentFault, match=r"needs Python >=3\.99"):
        lab.pool.environment()


@pytest.mark.parametrize(
    ("files", "minor"),
    [
        ({"pyproject.toml": "[project]\nrequires-python = '>=3.90'"}, 90),
        ({"setup.cfg": "[options]\npython_requires = >=3.80,!=3.90.*"}, 91),
        ({".python-version": "3.91.0"}, 91),
    ],
)
def test_the_python_is_chosen_among_the_users(tmp_path, monkeypatch, files, minor):
    """The interpreters are stand-ins that only tell their version."""
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    for number in (90, 91):
        write(tmp_path, {f"versions/{number}/bin/python3.{number}": f"#!/bin/sh\necho 3.{number}.0 /prefix"})
        (tmp_path / f"versions/{number}/bin/python3.{number}").chmod(0o755)
    assert find_interpreter(Declarations(manifests_of(tmp_path / "project", files))).path.name == f"python3.{minor}"


class PrivateIndex(http.server.BaseHTTPRequestHandler):
    """Offers one wheel to whoever has the password."""

    def do_GET(self):
        wheel = io.BytesIO()
        with zipfile.ZipFile(wheel, "w") as archive:
            archive.writestr("shop_till.py", "")
            archive.writestr("shop_till-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: shop-till\nVersion: 1\n")
            archive.writestr("shop_till-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            archive.writestr("shop_till-1.dist-info/RECORD", "")
        name = "shop_till-1-py3-none-any.whl"
        body = {"/shop-till/": f'<a href="/{name}">{name}</a>'.encode(), f"/{name}": wheel.getvalue()}.get(self.path)
        admitted = self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:open-sesame').decode()}"
        self.server.admitted += admitted
        self.send_response(200 if body and admitted else 401 if body or not admitted else 404)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body if body and admitted and self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@slow
def test_credentials_reach_the_download_and_nothing_else(tmp_path, monkeypatch):
    looks = "assert 'open-sesame' not in str(os.environ)"
    files = {
        "setup.py": f"""
            import os, setuptools
            {looks}
            setuptools.setup(name="shop", py_modules=[], install_requires="shop-till".split())
        """,
        "test_shop.py": f"import os, shop_till\ndef test_secret():\n    {looks}",
    }
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), PrivateIndex) as server:
        server.admitted = 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("UV_INDEX", f"http://me:open-sesame@127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("NO_PROXY", f"127.0.0.1,{os.environ.get('NO_PROXY', '')}")
        try:
            with pytest.raises(EnvironmentFault, match="autofix config"):
                lab_of(tmp_path / "ungranted", files).pool.environment()
            assert not server.admitted
            lab = lab_of(tmp_path / "granted", files, Settings(grants=Grants(registry_env=("UV_INDEX",))))
            assert_all_pass(lab.test(lab.base.id), 1)
            server.admitted = 0
            with pytest.raises(EnvironmentFault):
                lab.test(tree_with(lab, {"requirements-test.txt": "six"}))
            assert not server.admitted
        finally:
            server.shutdown()


def test_an_empty_init_file_at_the_top_does_not_rename_the_tests(tmp_path):
    files = dict.fromkeys(("requirements.txt", "__init__.py", "shop/__init__.py"), "")
    lab = lab_of(tmp_path, files | {"shop/test_a.py": "def test_a(): assert __name__ == 'shop.test_a'"})
    assert_all_pass(lab.test(lab.base.id), 1)


def test_a_script_that_starts_the_suite_is_not_collected(tmp_path):
    files = {"requirements.txt": "", "test/testall.py": "import sys\nsys.exit(3)", "test/testa.py": "def test_a(): ..."}
    lab = lab_of(tmp_path, files)
    assert_all_pass(lab.test(lab.base.id), 1)
