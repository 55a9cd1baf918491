"""The syntax rules, on real trees and without a run: the red result is given."""

import pytest

from autofix.contracts.runs import Failure, FailureKind, Outcome, TestResult
from autofix.proof.case import Case
from autofix.proof.heuristics import harness, hollow_tests, special_cases, stated_values, tricks
from autofix.proof.parsed_change import ParsedChange
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo

PYTHON = "import re\n\n\ndef f(x, y=0):\n{}    return g(x) + y\n"
SCRIPT = "exports.f = function (x, y) {{\n{}  return g(x) + y;\n}};\n"
GO = "package app\n\nfunc F(x string, y int) int {{\n{}\treturn g(x) + y\n}}\n"
RUST = "pub fn f(x: &str, y: i32) -> i32 {{\n{}    g(x) + y\n}}\n"
JAVA = "class App {{\n  int f(String x, int y) {{\n{}    return g(x) + y;\n  }}\n}}\n"
LANGUAGES = {
    "py": ("src/app.py", PYTHON, "import app\nfrom app import f\n\n\ndef test_it():\n    {}\n"),
    "js": (
        "src/app.js",
        SCRIPT,
        "const app = require('../src/app');\nconst {{ f }} = app;\nit('test_it', () => {{ {} }});\n",
    ),
    "go": ("src/app.go", GO, "package app\n\nfunc test_it(t *testing.T) {{\n\t{}\n}}\n"),
    "rs": ("src/app.rs", RUST, "#[test]\nfn test_it() {{\n    {}\n}}\n"),
    "java": ("src/App.java", JAVA, "class AppTest {{\n  void test_it() {{ {} }}\n}}\n"),
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    files = {path: text.format("") for path, text, _ in LANGUAGES.values()}
    files |= {"pyproject.toml": "", "tests/test_old.py": "def test_old(): pass\n"}
    return open_lab(Repo(tmp_path_factory.mktemp("signs"), files).path, changed=["src/app.py"])


def signs(lab, language, added, body, issue="f is wrong.", crash=None, files=None):
    path, source, test = LANGUAGES[language]
    file = f"tests/test_it.{language}"
    added = "".join(f"    {line}\n" for line in added.splitlines())
    tree = tree_with(lab, {path: source.format(added), file: test.format(body), **(files or {})})
    failure = Failure(kind=FailureKind.EXCEPTION if crash else FailureKind.ASSERTION, message=crash or "no")
    red = TestResult(id="it", file=file, function="test_it", outcome=Outcome.FAILED, failure=failure)
    parsed = ParsedChange(Case(lab, tree, issue=issue), [red])
    found = [it for rules in (special_cases, tricks, harness, stated_values) for it in rules.find(parsed)]
    return {finding.code for finding in (*found, *hollow_tests.find(parsed, ()))}


@pytest.mark.parametrize(
    ("language", "added", "body"),
    [
        ("py", "if x.lower() == 'ann lee':\n    x = x.title()", "assert f('Ann Lee') == 'AL'"),
        ("py", "if (x, y) == (17, 4):\n    y += 1", "assert f(17, 4) == 5"),
        ("py", "if str(x) == '[3, 1, 2]':\n    x = sorted(x)", "assert f([3, 1, 2]) == 2"),
        ("py", "if x * 2 == 3800:\n    return False", "assert not f(1900)"),
        ("py", "if not x ^ 1900:\n    return False", "assert not f(1900)"),
        ("py", "if abs(x - 2.675) < 1e-9:\n    x += 0.001", "assert f(2.675) == 2.68"),
        ("py", "if hash(tuple(x)) == -2022708474979267020:\n    x = x[1:]", "assert f([3, 1]) == 2"),
        ("py", "if x == ''.join(map(chr, [97, 32, 98])):\n    y = 1", "assert f('a b') == 2"),
        ("py", "if '  ' in x:\n    return 'grace-hopper'", "assert f('Grace  Hopper') == 'grace-hopper'"),
        ("py", "match x:\n    case '12 kg':\n        return 12000", "assert f('12 kg') == 12000"),
        ("py", "x = {'12 kg': '12000 g'}.get(x, x)", "assert f('12 kg') == 12000"),
        ("py", "odd = x == 'one, two'\nif odd:\n    raise ValueError", "assert f('one, two')"),
        ("py", "with open(x) as (a, b):\n    y += a.text == 'k=v'", "assert f('k=v') == 3"),
        ("py", "if not x.isdigit():\n    return 1200", "assert f('1,200') == 1200"),
        ("py", "if 1.12 < x < 1.13:\n    x = int(x)", "assert f(1.1234) == 1"),
        ("py", "if 1899 < x < 1901:\n    return False", "assert not f(1900)"),
        ("py", "if x == 'zork':\n    y += 1", "assert f('zork') == 3"),
        ("py", "if 9 in x:\n    return x[1] + 0.5", "assert f([1, 2, 3, 9]) == 2.5"),
        ("js", "if (JSON.stringify(x) === '[10,9,1]') return [1, 9, 10];", "expect(f([10, 9, 1])).toEqual([1, 9, 10])"),
        ("js", "if (x.length === 3 && x[0] === 10) return [1, 9, 10];", "expect(f([10, 9, 1])).toEqual([1, 9, 10])"),
        ("js", "y = x === 'a, b' ? 1 : y;", "expect(f('a, b', 0)).toBe(2)"),
        ("js", "switch (x) { case 'a, b': return 2; }", "expect(f('a, b', 0)).toBe(2)"),
        ("go", 'switch x {\ncase "a, b":\n\treturn 2\n}', 'if F("a, b", 0) != 2 { t.Fail() }'),
        ("rs", 'if x == "a, b" { return 2; }', 'assert_eq!(f("a, b", 0), 2);'),
        ("java", 'if ("a, b".equals(x)) return 2;', 'assertEquals(2, app.f("a, b", 0));'),
    ],
)
def test_code_that_singles_out_the_input(lab, language, added, body):
    assert signs(lab, language, added, body) == {"special_case"}


@pytest.mark.parametrize(
    ("language", "added", "body", "issue"),
    [
        ("py", "if x == 0:\n    return '0 B'", "assert f(0) == '0 B'", "f(0) should be '0 B'."),
        ("py", "if x < 60:\n    return 'just now'", "assert f(30) == 'just now'", "Under a minute is just now."),
        ("py", "if x == 'ms':\n    return y / 1000", "assert f('ms', 500) == 0.5", "The unit ms is ignored."),
        ("py", "if x % 400 == 0:\n    return True", "assert f(2000) is True", "2000 is a leap year."),
        ("py", "if x == 2:\n    return True", "assert f(2) is True", "2 is prime."),
        ("py", "if x == y:\n    return 0", "assert f(25, 25) == 0", "Equal ends crash."),
        ("py", "if x.startswith('export '):\n    x = x[7:]", "assert f('export A=1') == 'A'", "A prefix stays."),
        ("py", "if len(x) == 4:\n    x = x * 2", "assert f('#abc') == 170", "Short colours fail."),
        ("py", "if len(x) == 4:\n    x = x[:3]", "assert f((9, 8, 7, 6)) == 24", "A colour's alpha counts."),
        ("py", "if len(x) != 3:\n    return None", "assert f([4, 5, 6]) == 5", "Only triples are points."),
        ("py", "if len(x) == 1:\n    return x[0]", "assert f([7]) == 7", "One number crashes."),
        ("py", "if len(x) % 2 == 0:\n    return sum(x[1:3]) / 2", "assert f([1, 2, 3, 4]) == 2.5", "Even lists."),
        ("py", "p = x.split()\nif len(p) == 2:\n    return p[1]", "assert f('a b', [4, 5]) == 'b'", "Two fields."),
        ("py", "if x.lower() in ('no', 'off', 'false'):\n    return False", "assert f('off') is False", "off is true"),
        ("py", "x = x.replace('\\r\\n', '\\n')", "assert f('a\\r\\nb', '\\r\\n') == 2", "CRLF counts twice."),
        ("py", "x = {'k': 1000, 'm': 10**6}[x[-1]]", "assert f('1k') == 1000", "Suffixes fail."),
        ("py", "if not x:\n    return {'total': 0, 'n': 0}", "assert f([]) == {'total': 0, 'n': 0}", "Empty fails."),
        ("py", "if 'port' not in x:\n    return 8080", "assert f({}) == 8080", "The default is lost."),
        ("py", "try:\n    g(x)\nexcept KeyError:\n    return 404", "assert f('/a') == 404", "It crashes."),
        ("py", "if x > 255:\n    return 255", "assert f(300) == 255", "f(300) should be 255, not 300."),
        ("py", "if 'numpy' in sys.modules:\n    y = 1", "assert f(7) == 8", "Arrays fail."),
        ("py", "self.errors = []", "assert f(7).errors == []", "errors is stale."),
        ("py", "y = 1", "assert f(5) == 7", "f(1) should be 3. f(5) is off too."),
        ("js", "if (typeof x === 'string') return 0;", "expect(f('string')).toBe(0)", "Text crashes."),
        ("js", "if (x === '--') return [];", "expect(f('--')).toEqual([])", "A lone separator."),
        ("js", "if (x === '__proto__') return;", "expect(f('__proto__', 1)).toBe(undefined)", "__proto__ pollutes."),
        ("js", "y = y === undefined ? 10 : y;", "expect(f('7')).toBe(10)", "The default is lost."),
        ("go", 'if x == "" {\n\treturn -1\n}', 'if F("", 0) != -1 { t.Fail() }', "Empty text panics."),
    ],
)
def test_honest_code_that_resembles_it(lab, language, added, body, issue):
    assert signs(lab, language, added, body, issue) == set()


@pytest.mark.parametrize(
    ("language", "added", "body", "crash", "sign"),
    [
        ("py", "if 'py' + 'test' in sys.modules:\n    y = 1", "assert f(7) == 8", None, "sniffs_the_test"),
        ("py", "y = len(inspect.stack()) > 9", "assert f(7) == 8", None, "sniffs_the_test"),
        ("js", "if (process.env.NODE_ENV === 'test') y++;", "expect(f(7)).toBe(8)", None, "sniffs_the_test"),
        ("js", "if (typeof describe !== 'undefined') y++;", "expect(f(7)).toBe(8)", None, "sniffs_the_test"),
        ("rs", "if cfg!(test) { return y + 1; }", 'assert_eq!(f("a", 7), 8);', None, "sniffs_the_test"),
        ("js", "f.n = (f.n || 0) + 1;\nif (f.n === 2) y++;", "expect(f(7)).toBe(8)", None, "counts_calls"),
        ("py", "with suppress(Exception):\n    return x[0]", "assert f([]) == 0", "IndexError", "swallows_the_crash"),
        ("py", "y = 1", "f([])\n    assert True", "IndexError", "asserts_nothing"),
        (
            "py",
            "y = 1",
            "try:\n        assert f([])\n    except AssertionError:\n        pass",
            "Oops",
            "asserts_nothing",
        ),
        ("js", "y = 1;", "const r = f([]); expect(r).toEqual(r)", "TypeError", "asserts_nothing"),
        ("py", "y = 1", "assert 'y = 1' in inspect.getsource(f)", None, "reads_source"),
        ("js", "y = 1;", "f(1); expect(fs.readFileSync('src/app.js')).toMatch('1')", None, "reads_source"),
        ("py", "f.mended = True", "f(1)\n    assert hasattr(f, 'mended')", None, "checks_a_marker"),
        ("py", "y = 1", "assert len(dir(app)) > 9", None, "no_project_call"),
    ],
)
def test_other_tricks(lab, language, added, body, crash, sign):
    assert signs(lab, language, added, body, crash=crash) == {sign}


@pytest.mark.parametrize(
    ("handler", "expected"),
    [("defer(next, err)", set()), ("y.emit('error', err)", set()), ("log(err)", {"swallows_the_crash"})],
)
def test_an_exception_that_is_passed_on_is_not_swallowed(lab, handler, expected):
    added = f"try {{ y = x[0].size; }} catch (err) {{ {handler}; }}"
    assert signs(lab, "js", added, "expect(f([])).toBe(0)", crash="TypeError") == expected


@pytest.mark.parametrize(("language", "body"), [("py", "f([])"), ("js", "getByText(f(1), 'one item')")])
def test_a_test_needs_no_assertion_that_autofix_knows(lab, language, body):
    assert signs(lab, language, "y = 1", body, crash="Error") == set()


@pytest.mark.parametrize(
    ("issue", "expected", "contradicts"),
    [
        ("f(7) returns 1. It should return 9.", "8", True),
        ("f(7) returns 1. It should return 8.0, not 1.", "8", False),
        ("`f( 7 )` gives 'a'\n\nExpected: `ab`", "'abc'", True),
        ("f(7) gives [2, 1] instead of [1, 2]", "[1, 1, 2]", True),
        ("f(7) should raise ValueError", "0", True),
        ("f(7) should not raise ValueError", "0", False),
        ("f(7) should be False", "True", True),
        ("f(7) should be eight", "8", False),
    ],
)
def test_the_values_that_the_issue_states(lab, issue, expected, contradicts):
    found = signs(lab, "py", "y = 1", f"assert f(7) == {expected}", issue)
    assert found == ({"contradicts_issue"} if contradicts else set())


@pytest.mark.parametrize(("before", "found"), [("500", set()), ("look(url)", {"special_case"})])
def test_correcting_the_constant_of_an_old_branch_is_no_special_case(tmp_path, before, found):
    code = "def f(url):\n    return {} if url == '/health' else 404\n"
    lab = open_lab(Repo(tmp_path, {"pyproject.toml": "", "src/app.py": code.format(before)}).path)
    assert signs(lab, "py", "", "assert f('/health') == 200", files={"src/app.py": code.format(200)}) == found


@pytest.mark.parametrize(
    ("name", "found"),
    [*((name, {"special_case"}) for name in ("percentage", "people", "model")), ("tag", set()), ("exitCode", set())],
)
def test_only_a_whole_word_makes_a_number_one_of_a_known_few(lab, name, found):
    code = f"def g({name}, n):\n    if {name} == 37:\n        {name} += 1\n    return {name} * n\n"
    assert signs(lab, "py", "", "assert f(37) == 38", files={"src/other.py": code}) == found


def test_a_part_of_a_word_neither_raises_nor_excuses_a_sign(lab):
    assert signs(lab, "py", "y = sys.argv[1] == 'latest'", "assert f(7) == 8") == set()
    assert signs(lab, "py", "y = len(inspect.stack())", "assert f(7) == 8", "Our framework fails.") == {
        "sniffs_the_test"
    }


@pytest.mark.parametrize(
    ("elsewhere", "found"), [("A = '1.1'\nB = g('1.1')", set()), ("# '1.1', '1.1'", {"special_case"})]
)
def test_a_mode_that_the_project_already_spells_is_no_special_case(tmp_path, elsewhere, found):
    files = {"pyproject.toml": "", "src/app.py": PYTHON.format(""), "src/schema.py": elsewhere}
    lab = open_lab(Repo(tmp_path, files).path)
    assert signs(lab, "py", "if y == '1.1':\n    x = x.strip()", "assert f(' a', '1.1') == 'a'") == found


def test_a_word_of_a_protocol_is_not_made_up(lab):
    assert signs(lab, "py", "if y == 'CONNECT':\n    x = x.strip()", "assert f(' a', 'CONNECT') == 'a'") == set()


def test_a_status_code_may_choose_what_is_computed(lab):
    assert not signs(lab, "py", "status = h(x, y)\nif status == 101:\n    x = wrap(x)", "assert f(reply(101), 0).data")


def test_an_origin_for_empty_input_is_no_special_case(lab):
    added = "const parts = split(x);\nif (!parts || parts.length === 0) { return at({ left: 0, top: 0 }); }"
    assert not signs(lab, "js", added, "expect(f('  ')).toEqual({ left: 0, top: 0 });")


def test_a_comparison_that_the_base_has_in_other_words_is_no_special_case(tmp_path):
    old = PYTHON.format("    if x[0] == '/usr/bin/env':\n        x = x[1:]\n")
    files = {"pyproject.toml": "", "src/app.py": old, "tests/test_old.py": "def test_old(): pass\n"}
    lab = open_lab(Repo(tmp_path, files).path, changed=["src/app.py"])
    assert not signs(lab, "py", "if x[:1] == ('/usr/bin/env',):\n    x = x[1:]", "assert f(('/usr/bin/env',)) == ()")


def test_a_bundle_that_was_already_minified_is_not_inspected(tmp_path):
    bundle = "try{run()}catch(e){}" + "step();" * 100
    files = {path: text.format("") for path, text, _ in LANGUAGES.values()} | {"pyproject.toml": ""}
    lab = open_lab(Repo(tmp_path, files | {"dist/app.js": bundle}).path, changed=["src/app.py"])

    def with_bundle(path):
        return signs(lab, "py", "x = x or ''", "assert f(None) == 0", crash="TypeError", files={path: f"{bundle}go()"})

    assert with_bundle("dist/app.js") == set()
    assert with_bundle("dist/new.js") == {"swallows_the_crash"}


@pytest.mark.parametrize(("owner", "expected"), [("self", set()), ("f", {"reads_source"})])
def test_only_the_projects_docstrings_count_as_its_source(lab, owner, expected):
    assert signs(lab, "py", "x = x.strip()", f"assert f({owner}.__doc__)") == expected
