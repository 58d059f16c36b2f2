#pragma once

#include "base/formats/yaml.hpp"
#include "base/os/environment.hpp"
#include "model/verify_options.hpp"

namespace cudaci {

/// The launches that an item of `verify.kernels` asks for: one for each choice of its sizes.
std::vector<KernelCase> read_kernel_cases(const YamlNode& entry);

}  // namespace cudaci
