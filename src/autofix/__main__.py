"""The `autofix` command."""

import sys

from autofix.cli.memo import recall


def main() -> None:
    if answer := recall(sys.argv[1:]):
        print(answer)
        return
    from autofix.cli.boundary import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
