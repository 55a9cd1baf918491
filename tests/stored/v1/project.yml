version: 1
project: {root: app, framework: react-native}
commands:
  react_native:
    setup: [pnpm, install]
    test: [pnpm, test]
    targeted_test: [pnpm, exec, jest]
    lint: [pnpm, run, lint]
    typecheck: [pnpm, run, typecheck]
    build: [pnpm, run, build]
  junit: {report: build/results}
test_packages: [left-pad@1.3.0]
devices:
  preferred: {platform: android, kind: simulator, id: emulator-5554}
  android: {package_name: com.example.app, activity: .MainActivity, flavor: free, build_type: debug, build_args: [-q]}
  ios: {bundle_id: com.example.app, scheme: App, configuration: Debug, build_args: [-quiet]}
  watch_seconds: 20
policy:
  allowed_write_globs: ["app/**"]
  denied_write_globs: ["**/*.lock"]
  max_changed_files: 10
  max_changed_lines: 400
instructions: [Keep the public API stable.]
