cuda-version: 13.0.2
arch: [80, 90]
verify:
  kernels:
    - kernel: saxpy
      file: saxpy.cu
      sizes: {n: [1, 1000, 100003]}
      grid: ceil_div(n, 256)
      block: 256
      args:
        n: i32
        a: f32 = 2.5
        x: in f32[n]
        y: inout f32[n]
      reference: references.py:saxpy

    - kernel: row_sums<256>
      file: reduce.cu
      sizes: {rows: 3, n: [77, 5001]}
      grid: rows
      block: 256
      args:
        n: i32
        x: in f32[rows, n] = random(0, 1)
        sums: out f32[rows]
      reference: references.py:row_sums

    - kernel: matmul
      file: matmul.cu
      sizes:
        - {m: 1, n: 1, k: 1}
        - {m: 37, n: 50, k: 21}
      grid: [ceil_div(n, 16), ceil_div(m, 16)]
      block: [16, 16]
      args:
        m: i32
        n: i32
        k: i32
        a: in f32[m, k]
        b: in f32[k, n]
        c: out f32[m, n]
      reference: references.py:matmul

    - kernel: softmax<half>
      file: softmax.cu
      sizes: {rows: 5, n: [3, 1001]}
      grid: rows
      block: 128
      shared: 128 * 4
      args:
        n: i32
        x: in f16[rows, n] = random(-4, 4)
        y: out f16[rows, n]
      reference: references.py:softmax
