"""Phones, emulators and simulators: one member a platform."""

from autofix.contracts.devices import Platform
from autofix.devices.adb import Adb
from autofix.devices.base import Driver
from autofix.devices.simctl import Simctl

DRIVERS: dict[Platform, Driver] = {Platform.ANDROID: Adb(), Platform.IOS: Simctl()}
