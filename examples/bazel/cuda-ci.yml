cuda-version: 13.0.2
arch: [80, 90]
bazel:
  test-targets: [//:squares_test]
  multi-gpu-test-targets: [//:squares_on_each_gpu_test]
