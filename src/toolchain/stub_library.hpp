#pragma once

#include "model/version.hpp"
#include "store/store.hpp"

namespace cudaci {

/// The driver functions that a CUDA header declares, with every versioned and per-thread name
/// that its macros can turn a call into.
Strings declared_driver_functions(std::string_view header);
Strings declared_nvml_functions(std::string_view header);

/// An ELF shared library for this machine in which every function just returns `result`.
std::string make_stub_library(const std::string& soname, Strings functions, std::uint16_t result);

}  // namespace cudaci
