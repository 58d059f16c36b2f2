cuda-version: 13.0.2
components: [cublas]
arch: [80, 90]
