#include "base/os/embedded.hpp"
#include "packages/lock_file.hpp"

CUDA_CI_EMBED_FILE(cuda_ci_outlines, CUDA_CI_EMBEDDED_FILE)
namespace cudaci {

std::string_view LockFile::outline_of(const Package& wheel) const {
  if (const auto own = outlines.find(wheel.sha256); own != outlines.end()) {
    return own->second;
  }
  return before_any(after(cuda_ci_outlines(), wheel.sha256 + ": "), "\n");
}

}  // namespace cudaci
