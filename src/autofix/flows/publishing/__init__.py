"""From a delivered commit to a draft pull request, and back from its CI and its review."""

STAGE = "publish_check"
