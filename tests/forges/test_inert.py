import re

import pytest

from autofix.forges.inert import defused, inert, quoted

LIVE = re.compile(r"@\w|[#!]\d|GH-\d|&#?\w+;|^\s*/|\b(closes|fixed|resolves)\b|\[skip ci\]", re.I | re.M)


@pytest.mark.parametrize(
    "text",
    [
        "ping @everyone and @org/team",
        "see #1, other/repo#2, !3 and gh-4",
        "&#64;admin &commat;admin",
        "fine\n/merge\n  /approve",
        "fine\r/merge",
        "@\x1b[0madmin",
        "Closes: https://example.com/o/r/issues/1",
        "FIXED issue KEY-12",
        "resolves\nhttps://example.com/o/r/issues/1",
        "Tidy up [skip ci]",
    ],
)
def test_nothing_in_it_acts(text):
    assert not LIVE.search(defused(text))
    assert not LIVE.search(inert(text))


def test_it_reads_as_before():
    text = "Fix `@cache` when a < b & c: see [the docs](https://example.com) and #12"
    assert inert(text).replace("\u200b", "") == text
    assert inert("This fixes the total, in UTF-8 too.") == "This fixes the total, in UTF-8 too."


def test_untrusted_markup_cannot_hide_fetch_or_escape():
    from markdown_it import MarkdownIt

    text = "<!-- hidden\n\n![](//example.com/pixel) <img src=x> [safe][1]\n\n[1]: //example.com\n\n```\nopen"
    page = MarkdownIt().render(f"{quoted(text)}\n\n## Proof")

    assert not re.search("<img|<a |<!--", page)
    assert page.endswith("</blockquote>\n<h2>Proof</h2>\n")
