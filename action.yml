name: autofix verify
description: Prove that a pull request's test fails without its fix and passes with it, and that nothing else broke.
branding:
  icon: check-circle
  color: green

inputs:
  path:
    description: Where the repository is checked out.
    default: .
  with:
    description: Extra or pinned test packages, one a line.
    default: ""
  sandbox:
    description: auto, bubblewrap, landlock, sandbox-exec, container:IMAGE or none.
    default: auto
  agent:
    description: The agent that tries to break the fix, which makes a pass `proven`. A step before must install it.
    default: ""
  model:
    description: That agent's model.
    default: ""
  artifact:
    description: The name of the artifact that holds the report and the proof. Empty for none.
    default: autofix-report
  token:
    description: Adds the check "autofix verdict", given `checks` write permission. Empty for none.
    default: ${{ github.token }}

outputs:
  verdict:
    description: proven, tested, needs_review, rejected or inconclusive.
    value: ${{ steps.verify.outputs.verdict }}
  report:
    description: The path of report.html.
    value: ${{ steps.verify.outputs.report }}
  proof:
    description: The path of proof.json.
    value: ${{ steps.verify.outputs.proof }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false # the project's own Python stays first on PATH

    # Outside /opt/hostedtoolcache, as on a self-hosted runner, that Python does not find its own library.
    # LD_LIBRARY_PATH would not reach into the sandbox, so a copy gets the right path written into it.
    - id: relocate
      if: runner.os == 'Linux'
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        prefix=${PYTHON%/bin/*}
        library=$(ldd "$PYTHON" | grep libpython || true)
        if [[ -n "$library" && "$library" != *"$prefix/"* ]]; then
          copy=$RUNNER_TEMP/autofix-python
          rm -rf "$copy"
          cp -R "$prefix" "$copy"
          LD_LIBRARY_PATH="$prefix/lib" "$PYTHON" -I -m pip install --quiet --disable-pip-version-check \
            --only-binary :all: --target "$copy/tools" patchelf==0.17.2.4
          "$copy/tools/bin/patchelf" --force-rpath --set-rpath "$copy/lib" "$copy/bin/${PYTHON##*/}"
          echo "python=$copy/bin/${PYTHON##*/}" >>"$GITHUB_OUTPUT"
        fi

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.relocate.outputs.python || steps.python.outputs.python-path }}
      # Without -I, a venv.py or pip.py in the pull request would run here, outside the sandbox.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/autofix"
        "$RUNNER_TEMP/autofix/bin/python" -I -m pip install --quiet --no-compile --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/requirements-dev.txt" "$GITHUB_ACTION_PATH"

    # Ubuntu 24.04 forbids the user namespace that bubblewrap needs. Only a machine that is thrown away is changed.
    - id: sandbox
      if: runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        sudo -n sysctl --quiet --ignore --write kernel.apparmor_restrict_unprivileged_userns=0 &&
          { command -v bwrap || { sudo -n apt-get update -qq && sudo -n apt-get install -qq bubblewrap; }; } ||
          echo "::notice title=autofix::bubblewrap could not be set up. The report names the sandbox that was used."

    - id: verify
      shell: bash
      env:
        SOURCE: ${{ inputs.path }}
        PACKAGES: ${{ inputs.with }}
        SANDBOX: ${{ inputs.sandbox }}
        AGENT: ${{ inputs.agent }}
        MODEL: ${{ inputs.model }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        options=(--source-path "$SOURCE" --sandbox "$SANDBOX" --output "$RUNNER_TEMP/autofix-report")
        while read -r package; do
          if [ -n "$package" ]; then options+=(--with "$package"); fi
        done <<<"$PACKAGES"
        if [ -n "$AGENT" ]; then options+=(--agent "$AGENT"); fi
        if [ -n "$MODEL" ]; then options+=(--model "$MODEL"); fi

        # The output quotes the pull request's tests, and the runner must not take that for commands.
        pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$pause"
        status=0
        "$RUNNER_TEMP/autofix/bin/autofix" pr-check "${options[@]}" 2>&1 || status=$?
        echo "::$pause::"

        if [ "$status" -eq 4 ]; then
          echo "::warning title=autofix::Nothing failed, and a point needs a person. See the job summary."
          status=0
        fi
        exit "$status"

    - if: ${{ !cancelled() && inputs.artifact != '' && steps.verify.outputs.report != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/autofix-report
