rules:
  unpinned-uses:
    config:
      policies:
        # An example cannot hold the hash of the commit that it is part of.
        cuda-ci/cuda-ci: ref-pin
        "*": hash-pin
