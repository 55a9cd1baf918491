"""Drive phones, emulators and simulators. Each platform has one driver."""

from autofix.contracts.devices import Platform
from autofix.mobile.adb import Adb
from autofix.mobile.base import Driver
from autofix.mobile.simctl import Simctl

DRIVERS: dict[Platform, Driver] = {Platform.ANDROID: Adb(), Platform.IOS: Simctl()}
