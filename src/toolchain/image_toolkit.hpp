#pragma once

#include "packages/image_registry.hpp"
#include "store/store.hpp"
namespace cudaci {

/// Streams an image's layers and keeps only its toolkit, cuDNN and NCCL, as a package in the
/// store. Returns that entry.
std::string pull_image_toolkit(const Store& store, ImageRegistry registry);

}  // namespace cudaci
