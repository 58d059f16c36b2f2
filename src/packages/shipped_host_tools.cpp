#include "packages/shipped_host_tools.hpp"

#include "base/os/embedded.hpp"

CUDA_CI_EMBED_FILE(cuda_ci_host_tools, CUDA_CI_EMBEDDED_FILE)
namespace cudaci {

const HostToolPins& shipped_host_tools() {
  static const HostToolPins pins =
      LockFile::parse(cuda_ci_host_tools(), "host_tools.lock").host_tools;
  return pins;
}

}  // namespace cudaci
