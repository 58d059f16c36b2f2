#include "toolchain/sources/source.hpp"

#include "model/build_options.hpp"
#include "toolchain/sources/image.hpp"
#include "toolchain/sources/python.hpp"
#include "toolchain/sources/registry.hpp"
#include "toolchain/sources/system.hpp"

namespace cudaci {

const std::vector<Source>& all_sources() {
  static const std::vector<Source> sources{
      registry_source(PackageKind::any),
      registry_source(PackageKind::wheels),
      registry_source(PackageKind::archives),
      image_source(),
      python_source(),
      system_source(),
  };
  return sources;
}

const Source& choose_source(const std::string& name, const Environment& environment) {
  // A run-time image may set CUDA_HOME without having a compiler.
  const auto has_toolkit = [&] {
    return environment.has("CUDA_HOME") ? is_executable(environment.path("CUDA_HOME") / "bin/nvcc")
                                        : environment.find_program("nvcc").has_value();
  };
  const bool takes_images = name == "auto" && environment.has(k_in_image_variable) && has_toolkit();
  return *std::ranges::find(all_sources(), takes_images ? "system" : name, &Source::name);
}

}  // namespace cudaci
