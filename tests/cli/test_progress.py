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


def test_plain_lines_about_a_long_run_are_occasional(capsys):
    lines = PlainProgress()
    for second in range(1, 60):
        lines.running("run", f"Running: {second} of 99", second)
    assert capsys.readouterr().err == "Running: 10 of 99 (10.0s)\nRunning: 40 of 99 (40.0s)\n"


def test_the_live_display_shows_a_run_until_it_ends():
    display = LiveProgress(Console(width=80), gates=True)
    display.running("run", "Running: 1 of 3, now test_[b]", 1)
    assert [row.plain.strip() for row in display.render().renderables] == ["Running: 1 of 3, now test_[b]"]
    display.finished_running("run")
    assert not display.render().renderables
