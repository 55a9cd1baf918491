"""A Django service in a monorepo, with a real PostgreSQL. Only the database can show the bug."""

import secrets
import shlex
from pathlib import Path

import pytest

from tests.support.postgres import postgres
from tests.support.repos import Repo

MODEL = """
    from django.db import models

    class Customer(models.Model):
        name = models.CharField(max_length={})
"""
MIGRATION = """
    from django.db import migrations, models

    class Migration(migrations.Migration):
        dependencies = {}
        operations = [migrations.{}]
"""
CREATE = (
    'CreateModel("Customer", [("id", models.AutoField(primary_key=True)), ("name", models.CharField(max_length=8))])'
)
WIDEN = 'AlterField("Customer", "name", models.CharField(max_length=80))'
TEST = """
    from django.test import TestCase
    from shop.signup import sign_up

    class SignUp(TestCase):
        def test_name_is_kept(self):
            self.assertEqual(sign_up({0!r}).name, {0!r})
"""
FIX = {
    "services/api/shop/models.py": MODEL.format(80),
    "services/api/shop/migrations/0002_longer_name.py": MIGRATION.format([("shop", "0001_initial")], WIDEN),
    "services/api/shop/tests/test_long_name.py": TEST.format("a name of some length"),
}


def monorepo(port):
    service = {
        "requirements.txt": "django\npsycopg2-binary\n",
        "manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_settings')\n",
        "site_settings.py": f"""
            import os

            INSTALLED_APPS = ["shop"]
            DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
            LOGIN = {{"USER": "shop", "PASSWORD": os.environ["SHOP_DB_PASSWORD"], "HOST": "127.0.0.1", "PORT": {port}}}
            DATABASES = {{"default": {{"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", **LOGIN}}}}
        """,
        "shop/__init__.py": "",
        "shop/models.py": MODEL.format(8),
        "shop/signup.py": """
            from shop.models import Customer

            def sign_up(name):
                return Customer.objects.get(pk=Customer.objects.create(name=name).pk)
        """,
        "shop/migrations/__init__.py": "",
        "shop/migrations/0001_initial.py": MIGRATION.format([], CREATE),
        "shop/tests/__init__.py": "",
        "shop/tests/test_signup.py": TEST.format("short"),
    }
    web = {"web/package.json": '{"scripts": {"test": "node --test"}}', "web/app.test.js": ""}
    return web | {f"services/api/{path}": text for path, text in service.items()}


@pytest.mark.slow
def test_a_fix_with_a_migration_is_proven_after_the_grants_that_autofix_offers(user, tmp_path, monkeypatch):
    password = secrets.token_hex(12)
    monkeypatch.setenv("SHOP_DB_PASSWORD", password)
    with postgres(password) as port:
        repo = Repo(tmp_path / "company", monorepo(port))
        monkeypatch.chdir(repo.path)
        repo.git("switch", "--create", "longer-names")
        repo.commit(FIX)
        for lacking in ("--env SHOP_DB_PASSWORD", f"--port {port}"):
            stopped = user.ask("verify", "--base", "main")
            [fault] = [gate["message"] for gate in stopped["gates"] if gate["status"] == "error"]
            offer = fault.splitlines()[-1].strip()
            assert (stopped["verdict"], offer) == ("inconclusive", f"autofix config grant {lacking}"), fault
            assert user.run(*shlex.split(offer)[1:]).code == 0
        proof = user.ask("verify", "--base", "main")

    assert proof["verdict"] == "tested", proof["gates"]
    [red] = next(gate for gate in proof["gates"] if gate["name"] == "red")["evidence"]["tests"]
    assert red["file"] == "services/api/shop/tests/test_long_name.py"
    assert "value too long for type character varying(8)" in red["failure"]["message"]
    kept = (path for path in Path(proof["proofPath"]).parents[1].rglob("*") if path.is_file())
    assert not any(password.encode() in path.read_bytes() for path in kept)
