#pragma once

#include "base/formats/yaml.hpp"
#include "base/os/environment.hpp"
#include "model/verify_options.hpp"

namespace cudaci {

std::vector<KernelSpec> read_kernel_specs(const YamlNode& node);

}  // namespace cudaci
