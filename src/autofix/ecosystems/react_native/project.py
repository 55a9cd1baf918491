"""Extend a Node project with what a React Native app or library needs."""

from collections.abc import Sequence
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Settings
from autofix.contracts.devices import Platform
from autofix.contracts.roles import Role
from autofix.contracts.runs import CheckReport, TestReport
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.node import install
from autofix.ecosystems.node.packages import NodePackage
from autofix.ecosystems.node.plan import NodePlan
from autofix.ecosystems.node.project import NodeProject
from autofix.ecosystems.react_native.bundle import check_bundle
from autofix.ecosystems.react_native.native import build_android, build_ios
from autofix.ecosystems.react_native.updates import without_updates
from autofix.host.parsing import parse_object
from autofix.host.tree import Tree
from autofix.mobile.app_project import maestro_role
from autofix.mobile.toolchains import NATIVE_LEFTOVERS, build_step, use_toolchain

_NATIVE_FILES = {Platform.ANDROID: "android/gradlew", Platform.IOS: "ios/Podfile"}


class ReactNativeProject(NodeProject):
    name = "react-native"
    leftovers = (*NodeProject.leftovers, *NATIVE_LEFTOVERS, ".expo/", ".metro-health-check*", ".xcode.env.local")

    def __init__(self, package: NodePackage, plan: NodePlan, settings: Settings) -> None:
        super().__init__(package, plan, settings)
        self._is_expo = _is_expo(package)
        self.platforms = _platforms(package)

    @classmethod
    def detect(cls, tree: Tree, folder: str, settings: Settings) -> NodeProject | None:
        """Return the React Native or Expo project here, if any. With Maestro flows, an app needs no test runner."""
        package = NodePackage(tree, folder)
        if package.dependencies.isdisjoint(("react-native", "expo")):
            return None
        tested = super().detect(tree, folder, settings)
        return tested or (cls(package, NodePlan(), settings) if _platforms(package) else None)

    def describe(self) -> dict[str, str]:
        kind = "Expo" if self._is_expo else "bare"
        return super().describe() | ({"platforms": f"{', '.join(self.platforms)} ({kind})"} if self.platforms else {})

    def role(self, path: str) -> Role:
        return maestro_role(path) or super().role(path)

    @property
    def _has_runner(self) -> bool:
        return bool(self.plan.invocations or self.own)

    def set_up(self, checkout: SandboxedCheckout) -> None:
        checkout.environment.variables["EXPO_NO_TELEMETRY"] = "1"
        if self._has_runner:
            super().set_up(checkout)
        else:
            install.install(checkout, self.package, self.plan, self.manager, self.settings, self.commands.setup)

    def run_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        return super().run_tests(checkout, request) if self._has_runner else TestReport(results=())

    def run_checks(self, checkout: SandboxedCheckout, changed: Sequence[str]) -> list[CheckReport]:
        reports = super().run_checks(checkout, changed)
        if self.commands.build or all(self.role(path).is_test_side for path in changed):
            return reports
        chosen = self.settings.devices.preferred.platform
        platforms = [chosen] if chosen and chosen in self.platforms else self.platforms
        return reports + [check_bundle(checkout, self.package, platform, expo=self._is_expo) for platform in platforms]

    def build_app(self, checkout: SandboxedCheckout, platform: Platform) -> Path:
        use_toolchain(checkout, platform)
        if not (checkout.root / _NATIVE_FILES[platform]).is_file():
            build_step(checkout, ["env", "expo", "prebuild", "--platform", platform, "--no-install"])
        with checkout.replacing(without_updates(checkout, self.package.dependencies, platform)):
            if platform is Platform.ANDROID:
                return build_android(checkout, self.settings.devices.android)
            return build_ios(checkout, self.settings.devices.ios)


def _is_expo(package: NodePackage) -> bool:
    """Tell an Expo app from a bare app that only uses some of Expo's modules."""
    has_settings = "expo" in parse_object(package.text("app.json")) or package.files_like(r"app\.config\.\w+")
    is_generated = package.has("app.json") and not any(map(package.has, _NATIVE_FILES.values()))
    return "expo" in package.dependencies and bool(has_settings or is_generated)


def _platforms(package: NodePackage) -> tuple[Platform, ...]:
    is_library = "react-native" in package.table("peerDependencies").keys() - package.table("dependencies").keys()
    if is_library and not any(map(maestro_role, package.tree.under(package.folder))):  # its app is only a demo
        return ()
    if not _is_expo(package):
        has_app = {Platform.ANDROID: package.tree.under(package.path("android/app")), Platform.IOS: True}
        return tuple(platform for platform, file in _NATIVE_FILES.items() if package.has(file) and has_app[platform])
    settings = parse_object(package.text("app.json"))
    expo = settings.get("expo", settings)
    listed = expo.get("platforms") if isinstance(expo, dict) else None
    return tuple(platform for platform in Platform if not isinstance(listed, list) or platform in listed)
