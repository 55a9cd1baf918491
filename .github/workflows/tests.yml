# The tests and the self-test on the systems that `.ci/run`, which needs Debian and root, does not reach.
name: tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.os }}, ${{ matrix.sandbox }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-15, sandbox: sandbox-exec }
          - { os: ubuntu-24.04, sandbox: landlock-ports } # as Ubuntu is installed
          - { os: ubuntu-24.04, sandbox: bubblewrap }
    env:
      SANDBOX: ${{ matrix.sandbox }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install bubblewrap and allow its namespaces
        if: matrix.sandbox == 'bubblewrap'
        run: |
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update -qq
          sudo apt-get install -qq bubblewrap

      - id: setup
        run: make setup

      - name: Self-test
        shell: bash
        run: .venv/bin/autofix doctor --self-test --sandbox "$SANDBOX" | tee -a "$GITHUB_STEP_SUMMARY"

      # With CI set, a test fails if its tool is missing, and these machines do not have every tool.
      - name: Tests
        if: ${{ !cancelled() && steps.setup.outcome == 'success' }}
        run: env -u CI make test
