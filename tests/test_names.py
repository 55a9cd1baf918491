import re
from collections import defaultdict
from pathlib import Path

import autofix


def test_no_two_classes_share_a_name():
    """A search for a class's name should lead to one definition."""
    source = Path(autofix.__file__).parent
    places = defaultdict(list)
    for file in sorted(source.rglob("*.py")):
        for name in re.findall(r"(?m)^ *class (\w+)[(:\[]", file.read_text(encoding="utf-8")):
            places[name].append(str(file.relative_to(source)))
    assert places["Lab"] == ["lab/lab.py"]
    assert {name: files for name, files in places.items() if len(files) > 1} == {}
