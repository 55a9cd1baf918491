"""Support React Native, bare or with Expo."""

from dataclasses import replace

from autofix.ecosystems.node import ECOSYSTEM as NODE
from autofix.ecosystems.react_native.project import ReactNativeProject

ECOSYSTEM = replace(NODE, detect=ReactNativeProject.detect, package_readers={}, builds_apps=True)
