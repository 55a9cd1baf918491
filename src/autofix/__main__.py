"""The `autofix` command."""

import sys


def main() -> None:
    try:
        _run()
    except KeyboardInterrupt:  # during the imports, before the error boundary stands
        sys.exit(130)


def _run() -> None:
    from autofix.cli.answer_cache import recall

    if answer := recall(sys.argv[1:]):
        print(answer)
        return
    from autofix.cli.error_handler import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
