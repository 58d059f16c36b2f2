# yaml-language-server: $schema=https://raw.githubusercontent.com/cuda-ci/cuda-ci/v0.1.0/docs/cuda-ci.schema.json
cuda-version: 13.0
arch: [80]
verify:
  gpu: optional  # change to required once the workflow's runner has a GPU
