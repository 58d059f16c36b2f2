name: Stand-in for actions/cache
description: Restores now, and saves when the job has succeeded.
inputs:
  path: {description: The folder}
  key: {description: The key}
  restore-keys: {description: Prefixes}
runs: {using: node20, main: restore.js, post: save.js, post-if: success()}
