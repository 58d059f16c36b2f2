name: Stand-in for actions/cache/save
description: Saves.
inputs:
  path: {description: The folder}
  key: {description: The key}
runs: {using: node20, main: ../save.js}
