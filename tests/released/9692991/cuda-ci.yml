cuda-version: 13.0.2
arch: [80]
env: {NAME: value}
build: {before: [touch before], jobs: 1}
cache: {size: 1G}
verify:
  gpu: "off"
  budgets: [{kernel: "fill*", registers: 32, spills: 0}]
  tests: [{name: host, run: test "$NAME" = value -a -f libk.so, gpus: 0, timeout: 1m}]
