"""What is left of a script's arguments when autofix starts the runner."""

import pytest

from autofix.ecosystems.node.arguments import split_filters
from autofix.ecosystems.node.recognition import recognise
from autofix.ecosystems.node.runners import NodeRun
from autofix.ecosystems.node.scripts import NodeStep


def test_an_options_values_are_not_filters():
    assert split_filters(["a", "-c", "x", "b", "--verbose", "c", "--env=x", "d", "--projects", "x", "x"])[1] == [
        *"abcd"
    ]


@pytest.mark.parametrize(
    ("command", "start"),
    [
        # Jest's CLI options (jest-cli, args.ts) declare `reporters` an array, which takes each word up to an option.
        ("jest --reporters default summary -i src", "jest -i src --ci"),
        ("jest --reporters=default src", "jest src --ci"),
        # Vitest's CLI guide has `--mode <name>` and `--project <name>`, and the commands run, watch and dev.
        ("vitest run --mode dev", "vitest run --mode dev --bail=0"),
        ("vitest --project dev --isolate watch", "vitest run --project dev --isolate --bail=0"),
        ("vitest run dev", "vitest run dev --bail=0"),
    ],
)
def test_an_option_keeps_or_loses_all_its_values(tmp_path, command, start):
    call = recognise(NodeStep(tuple(command.split()), "."))
    (process,) = call.processes(NodeRun(tmp_path, tmp_path, tmp_path, None))
    assert " ".join(process.argv).startswith(start)


def test_variables_in_arguments_are_filled_in_as_by_a_shell():
    step = NodeStep(("mocha", "-R", "${REPORTER:-dot}", "$MOCHA_OPTS", "$DIR/a.js", "-g", "a$"), ".", {"DIR": "test"})
    assert recognise(step).arguments == ("-R", "dot", "test/a.js", "-g", "a$")


@pytest.mark.parametrize(
    ("argv", "node", "loads"),
    [
        (("tap",), (20, 0), [False, True]),
        (("node", "--test"), (22, 18), [False, False]),
        (("node", "--test"), (20, 0), [False]),
    ],
)
def test_typescript_files_run_where_the_runner_would_run_them(tmp_path, argv, node, loads):
    for name in ("node_modules/tap", "node_modules/@tapjs/typescript", "test"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("a.js", "b.ts"):
        (tmp_path / "test" / name).touch()
    processes = recognise(NodeStep(argv, ".")).processes(NodeRun(tmp_path, tmp_path, tmp_path, None, (), node))
    assert ["tapjs/typescript" in str(process.argv) for process in processes] == loads
