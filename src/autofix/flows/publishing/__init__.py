"""Publish a delivered commit as a draft pull request, and turn its CI results and review into feedback."""

STAGE = "publish_check"
