"""The `autofix` command."""

import sys

from autofix.cli.boundary import run


def main() -> None:
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
