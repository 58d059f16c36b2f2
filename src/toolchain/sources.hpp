#pragma once

#include "toolchain/supply.hpp"
namespace cudaci {

/// Set inside the container of `image`.
inline constexpr const char* k_in_image_variable = "CUDA_CI_INSIDE_IMAGE";

/// What the settings need from the registries; nothing if their source needs nothing.
std::optional<Request> request_of(const Plan& plan);

/// Installs or adopts the toolkit that the settings name.
Toolkit obtain_toolkit(const Plan& plan, Supply& supply);
bool is_installed(const Store& store, const Resolution& resolution);
/// Installs exactly these packages.
Toolkit install_toolkit(Supply& supply, const Resolution& resolution);

}  // namespace cudaci
