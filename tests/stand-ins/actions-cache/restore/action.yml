name: Stand-in for actions/cache/restore
description: Restores.
inputs:
  path: {description: The folder}
  key: {description: The key}
  restore-keys: {description: Prefixes}
runs: {using: node20, main: ../restore.js}
