"""Support React Native, bare or with Expo."""

from dataclasses import replace

from autofix.ecosystems.node import ECOSYSTEM as NODE

ECOSYSTEM = replace(
    NODE, detector="autofix.ecosystems.react_native.project:ReactNativeProject.detect", package_readers={}
)
