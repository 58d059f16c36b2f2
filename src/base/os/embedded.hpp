#pragma once

#include <string_view>

/// Defines `std::string_view NAME()`, which gives the bytes that a file had at build time.
#define CUDA_CI_EMBED_FILE(NAME, PATH)                                                          \
  asm(".section .rodata\n" #NAME "_begin:\n.incbin \"" PATH "\"\n" #NAME "_end:\n.previous\n"); \
  extern "C" [[gnu::visibility("hidden")]] const char NAME##_begin[];                           \
  extern "C" [[gnu::visibility("hidden")]] const char NAME##_end[];                             \
  std::string_view NAME() { return {&NAME##_begin[0], &NAME##_end[0]}; }
