"""From a delivered commit to a draft pull request, and back from its CI and its review."""

STAGE = "publish_check"
GATE = "publish"
RULE = f"\n\n{'=' * 72}\n"
"""Parts an approval's summary into the commits, the text and the effects."""
