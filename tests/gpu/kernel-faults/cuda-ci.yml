arch: [80, 90]
verify:
  kernels:
    - {kernel: wrong_factor, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: &args {n: i32, x: "in f32[n]", y: "out f32[n]"}, reference: reference.py:double}
    - {kernel: one_wrong_element, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: *args, reference: reference.py:double}
    - {kernel: misses_the_tail, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: *args, reference: reference.py:double}
    - {kernel: writes_nothing, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: *args, reference: reference.py:double}
    - {kernel: writes_past_the_end, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: *args, reference: reference.py:double}
    - {kernel: writes_before_the_start, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: *args, reference: reference.py:double}
    - {kernel: changes_its_input, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: *args, reference: reference.py:double}
    - {kernel: makes_a_nan, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: *args, reference: reference.py:double}
    - {kernel: adds_to_its_output, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: *args, reference: reference.py:double}
    - {kernel: differs_between_repeats, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: *args, reference: reference.py:double}
    - {kernel: hides_behind_tiny_values, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: {n: i32, x: "in f32[n] = random(0, 1e-6)", y: "out f32[n]"}, reference: reference.py:double}
    - {kernel: hangs, file: faults.cu, sizes: {n: 1000}, grid: 4, block: 256,
       args: *args, timeout: 5s, reference: reference.py:double}
