name: Stand-in for actions/download-artifact
description: Copies artifacts from the folder STAND_IN_ARTIFACTS, all into one folder.
inputs:
  name: {description: One artifact}
  pattern: {description: Several, default: "*"}
  merge-multiple: {description: Needed without a name}
  path: {description: The folder}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAMES: "${{ inputs.name || (inputs.merge-multiple == 'true' && inputs.pattern) }}", TARGET: "${{ inputs.path }}"}
      run: |
        mkdir -p "$TARGET"
        for each in "$STAND_IN_ARTIFACTS"/$NAMES; do cp -r "$each/." "$TARGET"; done
