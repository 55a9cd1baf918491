from rich.console import Console

from autofix.cli.progress import LiveProgress, PlainProgress


def test_plain_lines_forecast_only_long_work(capsys):
    lines = PlainProgress()
    lines.expects("baseline", 2)
    lines.expects("suite", 330)
    assert capsys.readouterr().err == "The suite gate should take about 5m30s...\n"


def test_the_live_display_shows_elapsed_beside_expected_time():
    console = Console(width=80)
    display = LiveProgress(console, gates=True)
    display.began("suite")
    display.expects("suite", 330)
    with console.capture() as screen:
        console.print(display.render())
    _spinner, work, elapsed, *expected = screen.get().split()
    assert (work, elapsed[-1], expected) == ("suite", "s", ["of", "about", "5m30s"])
