name: cuda-ci
description: Set up CUDA, build with a cache that is never stale, and verify the kernels on a GPU.
branding:
  icon: cpu
  color: green

runs:
  using: composite
  steps:
    - id: bootstrap
      shell: bash
      env:
        CUDA_CI_BINARY: ${{ inputs.binary }}
        CUDA_CI_BINARY_MIRROR: ${{ inputs.binary-mirror }}
      run: exec "$GITHUB_ACTION_PATH/dist/bootstrap"

    # exec, because the runner signals only a step's top process when a job is cancelled.
    - id: prepare
      shell: bash
      env:
        CUDA_CI_PROGRAM: ${{ steps.bootstrap.outputs.program }}
        CUDA_CI_INPUTS: ${{ toJSON(inputs) }}
        CUDA_CI_MATRIX: ${{ toJSON(matrix) }}
      run: exec "$CUDA_CI_PROGRAM" action prepare

    - id: restore
      if: steps.prepare.outputs.restore == 'now'
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.prepare.outputs.cache-path }}
        key: ${{ steps.prepare.outputs.cache-key }}
        restore-keys: ${{ steps.prepare.outputs.restore-keys }}

    # A composite action has no post step, so it borrows this one's.
    - id: restore-and-save
      if: steps.prepare.outputs.restore == 'and-save-at-job-end'
      continue-on-error: true
      uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.prepare.outputs.cache-path }}
        key: ${{ steps.prepare.outputs.cache-key }}
        restore-keys: ${{ steps.prepare.outputs.restore-keys }}

    - id: run
      shell: bash
      env:
        CUDA_CI_PROGRAM: ${{ steps.bootstrap.outputs.program }}
        CUDA_CI_INPUTS: ${{ toJSON(inputs) }}
      run: exec "$CUDA_CI_PROGRAM" action run

    - if: always() && steps.run.outputs.save == 'true'
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.prepare.outputs.cache-path }}
        key: ${{ steps.prepare.outputs.cache-key }}

outputs:
  verdict:
    description: passed, failed or not-verified. Empty if the verify stage was left out and nothing failed.
    value: ${{ steps.run.outputs.verdict || steps.prepare.outputs.verdict }}
  cuda-version:
    description: The CUDA release that was set up.
    value: ${{ steps.run.outputs.cuda-version }}
  cuda-path:
    description: The toolkit's root.
    value: ${{ steps.run.outputs.cuda-path }}
  nvcc-path:
    description: The compiler.
    value: ${{ steps.run.outputs.nvcc-path }}
  cudnn-version:
    description: cuDNN's version. Empty without it.
    value: ${{ steps.run.outputs.cudnn-version }}
  cudnn-path:
    description: The folder with cuDNN's include and lib. Empty without it.
    value: ${{ steps.run.outputs.cudnn-path }}
  cache-dir:
    description: The compiler cache's folder.
    value: ${{ steps.run.outputs.cache-dir }}
  cache-hit:
    description: true if a compiler cache was there to start from, restored or on the runner's disk.
    value: ${{ steps.run.outputs.cache-hit }}
  cache-key:
    description: The key under which the compiler cache is saved. Empty where it stays on disk.
    value: ${{ steps.prepare.outputs.cache-key }}
  cuda:
    description: Another action's name for cuda-version.
    value: ${{ steps.run.outputs.cuda-version }}
  version:
    description: Another action's name for cuda-version.
    value: ${{ steps.run.outputs.cuda-version }}
  CUDA_PATH:
    description: Another action's name for cuda-path.
    value: ${{ steps.run.outputs.cuda-path }}

# Generated from src/config/option_table.cpp by scripts/generate. No input has a default here, or
# it would win over cuda-ci.yml.
inputs:
