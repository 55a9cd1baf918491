import pytest

from autofix.config.settings import DeviceChoice

USUAL = DeviceChoice(platform="android", kind="physical", id="R58M1")


@pytest.mark.parametrize(
    ("asked", "chosen"),
    [
        ({}, USUAL),
        ({"id": "iPhone 17"}, DeviceChoice(id="iPhone 17")),
        ({"kind": "emulator"}, DeviceChoice(platform="android", kind="simulator")),
        ({"platform": "android"}, USUAL),
        ({"platform": "ios"}, DeviceChoice(platform="ios")),
    ],
)
def test_options_override_what_they_contradict(asked, chosen):
    assert DeviceChoice(**asked).over(USUAL) == chosen
