import pytest

from autofix.contracts.errors import InputError
from autofix.host import text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(encoding):
    assert text.decoded("错误\r\nline\n".encode(encoding), "issue.md") == "错误\nline\n"


def test_another_encoding_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"issue\.md, line 2"):
        text.decoded("one\ncafé".encode("latin-1"), "issue.md")


def test_plain_drops_what_a_terminal_would_obey():
    assert text.plain("\x1b[1;31mred\x1b[0m\x1b]0;title\x07\x1b(B\r\nnext\x08") == "red\nnext\\x08"


def test_visible_spells_out_controls_and_keeps_text():
    assert text.visible("a\x1b[2J\u202eb\udcff\t文\n") == "a\\x1b[2J\\u202eb\\udcff\t文\n"


@pytest.mark.parametrize(
    ("limit", "expected"), [(8, "abcdefgh"), (4, "ab\n[4 characters cut]\ngh"), (1, "\n[8 characters cut]\n")]
)
def test_shorten(limit, expected):
    assert text.shorten("abcdefgh", limit) == expected


def test_telling_lines_keep_an_early_complaint_and_the_end():
    output = "\n".join(["start", "error: no compiler", *map(str, range(100))])
    assert text.telling_lines(output, 3) == "error: no compiler\n98\n99"


def test_nothing_inside_closes_a_fence():
    assert text.fenced("````\nx\n") == "`````\n````\nx\n`````"
