"""The `autofix` command."""

import sys

_ON_WINDOWS = "autofix needs Linux or macOS. On Windows, run `wsl --install`, then install and run autofix inside WSL2."


def main() -> None:
    if sys.platform == "win32":  # before any other import, since Windows lacks fcntl and more
        _refuse_windows()
    try:
        _run()
    except KeyboardInterrupt:  # during the imports, before the error boundary stands
        sys.exit(130)


def _refuse_windows() -> None:
    if "--json" in sys.argv:
        import json

        print(json.dumps({"error": {"reasonCode": "unsupported_system", "message": _ON_WINDOWS}}))
    else:
        print(_ON_WINDOWS, file=sys.stderr)
    sys.exit(3)  # the code for a problem with the machine


def _run() -> None:
    from autofix.cli.answer_cache import recall

    if answer := recall(sys.argv[1:]):
        print(answer)
        return
    from autofix.cli.error_handler import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
