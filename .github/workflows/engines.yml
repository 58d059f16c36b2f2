name: Container engines
on:
  schedule:
    - cron: "17 3 * * 2"
  workflow_dispatch:
permissions: {}

jobs:
  engines:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: sudo env "PATH=$PATH:$CONDA/bin" tests/engines/run
