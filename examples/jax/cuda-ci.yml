cuda-version: 13.0.2
components: [nccl]
arch: [80, 90]
build:
  import: [jax_scale]
verify:
  tests: pytest
