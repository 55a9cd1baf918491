import struct
import zlib

import pytest

from autofix.contracts.gates import MutantKind
from autofix.contracts.reports import BugReport
from autofix.contracts.runs import Finding
from autofix.host.store import Store
from autofix.report.diff_view import MOST_ROWS, file_diffs
from autofix.report.history import Milestone
from autofix.report.markdown import check_summary
from autofix.report.page import page
from tests.support.report_data import (
    COVERAGE,
    MUTANT,
    PATCH,
    START,
    TESTS_ONLY,
    TREE,
    device_run,
    gate,
    report_data,
    result,
)
from tests.support.repos import Repo

HOSTILE = "\"'></pre></title></style><script>document.title=1</script><img src=x id=own>{{ 7*7 }}\u202e" + "W" * 300


def hostile():
    finding = Finding(code=HOSTILE, message=HOSTILE, file=HOSTILE, line=1)
    failed = result("failed", HOSTILE, HOSTILE)
    name = HOSTILE.strip('"')
    return report_data(
        gate("red", tests=[failed]),
        gate("suite", "failed", HOSTILE, tests=[failed], findings=[finding], notes=[finding]),
        gate(
            "strength",
            coverage=[COVERAGE],
            mutants=[MUTANT.model_copy(update={"after": HOSTILE, "kind": kind}) for kind in MutantKind],
        ),
        gate("device", device_runs=[device_run(TREE, None, HOSTILE)]),
        **dict.fromkeys(("title", "summary", "agent", "branch", "green_output"), HOSTILE),
        report=BugReport(text=HOSTILE, url="javascript:alert(1)"),
        remarks=(HOSTILE,),
        tools={HOSTILE: HOSTILE},
        milestones=(Milestone(began_at=START, ended_at=START, label=HOSTILE, detail=HOSTILE),),
        patch=f"{PATCH}diff --git a/{name} b/{name}\n@@ -0,0 +1 @@ {HOSTILE}\n+{HOSTILE}\n",
    )


def png(width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    head, pixels = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0), (b"\0" + b"\x99" * width) * height
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", zlib.compress(pixels)) + chunk(b"IEND", b"")


def test_gits_own_patch_becomes_numbered_rows(tmp_path):
    odd = 'a "größe" b/x\t.py'
    repo = Repo(tmp_path, {"gone.txt": "x\n", odd: b"one\r\n-- two\r\nthree\x0cthree"})
    repo.commit({"gone.txt": None, odd: b"one\r\n++ 2\r\ndiff --git a b\r\nthree\x0cthree", "pic.bin": b"\0"})
    files = file_diffs(report_data(patch=Store(tmp_path / ".git").patch("HEAD~", "HEAD").decode()))
    assert [(file.path, file.remarks) for file in files] == [
        (odd, []),
        ("gone.txt", ["deleted"]),
        ("pic.bin", ["new", "binary"]),
    ]
    assert [(row.old, row.new, row.text) for row in files[0].rows[1:]] == [
        (1, 1, "one"),
        (2, None, "-- two"),
        (None, 2, "++ 2"),
        (None, 3, "diff --git a b"),
        (3, 4, "three\x0cthree"),
    ]


def test_a_huge_change_gives_a_page_and_a_summary_of_bounded_size(tmp_path):
    findings = [Finding(code="x", message="<" * 5000, file="big") for _ in range(200)]
    gates = [gate(each.name, "failed", "<" * 100_000, findings=findings) for each in report_data().gates]
    facts = report_data(*gates, patch="diff --git a/big b/big\n@@ -0,0 +1,50000 @@\n" + "+line\n" * 50_000)
    text = page(facts, tmp_path)
    assert f"{50_001 - MOST_ROWS:,} more lines" in text
    assert len(text) < 2_000_000
    assert len(check_summary(facts)) < 65_535  # GitHub's limit for a check run


def test_a_job_that_has_just_begun_has_a_page(tmp_path):
    facts = report_data(gates=(), verdict="inconclusive", suite=(), patch="", milestones=(), judged_at=START)
    assert "<title>Inconclusive" in page(facts, tmp_path)


@pytest.fixture
def show(browser, tmp_path):
    tab = browser.new_page(bypass_csp=True, offline=True)  # the page must be safe without its last line of defence
    tab.set_default_timeout(120_000)
    asked = []
    tab.on("request", lambda request: asked.append(request.url))

    def show(facts, width):
        (tmp_path / "report.html").write_text(page(facts, tmp_path), encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto((tmp_path / "report.html").as_uri())
        return tab

    yield show
    tab.close()
    assert set(asked) == {(tmp_path / "report.html").as_uri()}


SPILLED = """[...document.querySelectorAll('body *')]
    .filter(each => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth)
    .map(each => each.tagName)"""
COLOURS = """() => [...document.querySelectorAll('body *')]
    .filter(each => [...each.childNodes].some(node => node.nodeType == 3 && node.data.trim()))
    .map(each => {
        const paint = new OffscreenCanvas(1, 1).getContext('2d'), layers = []
        for (let at = each; at; at = at.parentElement) layers.unshift(getComputedStyle(at).backgroundColor)
        const over = colours => {
            for (paint.fillStyle of colours) paint.fillRect(0, 0, 1, 1)
            return [...paint.getImageData(0, 0, 1, 1).data].slice(0, 3)
        }
        return [each.textContent, over(layers), over([getComputedStyle(each).color])]
    })"""


def luminance(colour):
    linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in (part / 255 for part in colour))
    return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


def contrast(*colours):
    dark, light = sorted(map(luminance, colours))
    return (light + 0.05) / (dark + 0.05)


@pytest.mark.slow
def test_a_maintainer_sees_the_verdict_the_runs_and_the_weak_lines(show):
    tab = show(report_data(), 1200)
    red, green = (tab.locator(f"#{name}").bounding_box() for name in ("red", "green"))
    assert (red["y"], red["x"] < green["x"], tab.locator("#change").bounding_box()["y"] < red["y"]) == (
        green["y"],
        True,
        True,
    )
    assert "ZeroDivisionError" in tab.inner_text("#red")
    assert all(words in tab.inner_text("header") for words in ("Tested", "2 of 3", "0 of 1", "42.0s", "$0.25"))
    assert tab.locator(".file > summary code").all_inner_texts() == ["stats.py", "check_stats.py"]
    assert tab.locator(".line.missed code").all_inner_texts() == ["    return None"]
    tab.locator("#look a").first.click()
    assert "max(len(numbers), 1)" in tab.inner_text(".line.exercised:target")
    assert "1 surviving mutant" in tab.inner_text(":target + aside")
    assert all(gap in tab.inner_text("#unchecked") for gap in ("No second agent", "strength: No issue."))


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_the_contrast_of_wcag_aa(show, scheme):
    tab = show(report_data(gate("policy", "review"), gate("suite", "failed"), gate("checks", "skipped")), 1200)
    tab.emulate_media(color_scheme=scheme)
    texts = tab.evaluate(COLOURS)
    assert {luminance(ground) > 0.5 for _, ground, _ in texts} == {scheme == "light"}
    assert [text for text, *colours in texts if contrast(*colours) < 4.5] == []


@pytest.mark.slow
def test_hostile_text_is_inert_and_fits_a_phone(show):
    tab = show(hostile(), 360)
    assert tab.locator("script, img, #own, a:not([href^='#'])").count() == 0
    assert tab.title().startswith("Rejected: \"'></pre></title>")
    text = tab.inner_text("body")
    assert (
        text.count("<script>document.title=1</script><img src=x id=own>{{ 7*7 }}\\u202e") > 15,
        "\u202e" in text,
    ) == (True, False)
    assert tab.evaluate(SPILLED) == []


@pytest.mark.slow
def test_screenshots_stand_side_by_side_on_a_phone_too(show, tmp_path):
    (tmp_path / "before.png").write_bytes(png(540, 1200))
    (tmp_path / "after.png").write_bytes(png(541, 1200))
    runs = [device_run(TREE, "after.png"), device_run(TESTS_ONLY, "before.png")]
    tab = show(report_data(gate("device", device_runs=runs)), 360)
    before, after = (image.bounding_box() for image in tab.locator("img").all())
    assert (before["y"], before["x"] + before["width"] < after["x"]) == (after["y"], True)
    assert tab.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)") == [540, 541]
    assert tab.evaluate(SPILLED) == []
