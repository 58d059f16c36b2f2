name: Stand-in for actions/attest
description: Signs nothing, and fails as the real one does if no file matches.
inputs:
  subject-path: {description: A pattern}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.subject-path }}
      run: compgen -G "$PATTERN"
