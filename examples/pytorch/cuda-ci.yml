cuda-version: torch
arch: [80, 90]
build:
  import: [fused_ops]
verify:
  tests: pytest
