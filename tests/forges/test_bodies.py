import re

from autofix.forges.bodies import compose, refresh

PARTS = {"summary": "THE CAUSE", "proof": "THE PROOF"}
TEMPLATE = """<!--
## Description of this template
-->
## What does this change?
<!-- Say why. -->

```
# test like this
```

**How was it tested?**

## Checklist
- [ ] I told @org/team
/merge
"""


def order(body, *pieces):
    return sorted(pieces, key=body.index) == list(pieces)


def test_the_parts_go_under_the_templates_own_headings():
    body = compose(TEMPLATE.replace("\n", "\r\n"), PARTS)

    assert order(body, "## What does", "THE CAUSE", "Say why", "**How was it", "THE PROOF", "## Checklist", "- [ ]")
    assert not re.search(r"@org|^/merge", body, re.MULTILINE)


def test_parts_without_a_heading_keep_their_order():
    assert order(compose("- [ ] Signed", PARTS), "THE CAUSE", "THE PROOF", "- [ ] Signed")
    assert order(compose("## Summary", PARTS), "## Summary", "THE CAUSE", "THE PROOF")


def test_a_later_round_keeps_what_people_wrote():
    edited = compose(TEMPLATE, PARTS).replace("[ ]", "[x]") + "\nThanks to @someone"

    body = refresh(edited, {"proof": r"A NEW \1 PROOF"})

    assert body == edited.replace("THE PROOF", r"A NEW \1 PROOF")
    assert refresh("Written by a person.", PARTS) == "Written by a person."
