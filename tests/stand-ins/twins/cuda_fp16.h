#pragma once

// For twins: a type with the name and the bits of CUDA's half.
struct __half {
  _Float16 value;

  explicit __half(float number) : value(static_cast<_Float16>(number)) {}
  explicit operator float() const { return static_cast<float>(value); }
};
using half = __half;
