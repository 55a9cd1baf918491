"""The part that a file plays in a project: code, test, or something that tests need."""

from enum import Enum, auto


class Role(Enum):
    SOURCE = auto()
    TEST = auto()  # a file that the runner collects
    SUPPORT = auto()  # helpers, fixtures, data and snapshots of tests
    HARNESS = auto()  # hooks and configuration of the runner

    @property
    def is_test_side(self) -> bool:
        return self is not Role.SOURCE
