import sys

from jinja2 import Environment

from autofix.host.templates import template_environment


def test_a_template_is_compiled_once_until_it_or_its_options_change(tmp_path, monkeypatch):
    (tmp_path / "greetings").mkdir()
    (tmp_path / "greetings/__init__.py").touch()
    (template := tmp_path / "greetings/hello.md").write_text("Hello {{ name }}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path / "bytecode"))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    compiled, compile_template = [], Environment.compile
    monkeypatch.setattr(Environment, "compile", lambda *given: compiled.append(given) or compile_template(*given))

    def rendered(finalize=None):
        return template_environment({"greetings": "."}, finalize).get_template("hello.md").render(name="Ada")

    assert (rendered(), rendered(), len(compiled)) == ("Hello Ada", "Hello Ada", 1)
    assert rendered(lambda value: value.upper() if value == "Ada" else value) == "Hello ADA"
    template.write_text("Bye {{ name }}")
    assert rendered() == "Bye Ada"
