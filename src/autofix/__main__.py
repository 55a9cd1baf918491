"""The `autofix` command."""

import gc
import sys

_ON_WINDOWS = "autofix needs Linux or macOS. On Windows, run `wsl --install`, then install and run autofix inside WSL2."


def main() -> None:
    if sys.platform == "win32":  # before any other import, since Windows lacks fcntl and more
        _refuse_windows()
    gc.disable()  # imports make little garbage, and the collector would search them over and over
    try:
        _run()
    except KeyboardInterrupt:  # during the imports, before the error boundary stands
        sys.exit(130)
    finally:
        gc.freeze()  # or Python would search everything once more as it exits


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

    sys.exit(run(sys.argv[1:], once_imported=_collect_garbage_again))


def _collect_garbage_again() -> None:
    gc.freeze()
    gc.set_threshold(20_000)  # the usual 700 is slow with late imports and long lists of files or tests
    gc.enable()


if __name__ == "__main__":
    main()
