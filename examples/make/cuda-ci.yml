cuda-version: 13.0.2
arch: [80, 90]
verify:
  tests: [./build/histogram]
