#include "packages/platform.hpp"

#include <gnu/libc-version.h>

namespace cudaci {

Platform Platform::host() {
#if defined(__x86_64__)
  const char* machine = "x86_64";
#elif defined(__aarch64__)
  const char* machine = "aarch64";
#else
#error "cuda-ci supports x86_64 and aarch64"
#endif
  return {machine, Version::of(gnu_get_libc_version())};
}

std::vector<Platform> Platform::all() {
  return {{"aarch64", host().glibc}, {"x86_64", host().glibc}};
}

}  // namespace cudaci
