#pragma once

#include "model/build_options.hpp"
#include "packages/image_registry.hpp"
#include "store/store.hpp"

namespace cudaci {

struct ContainerRequest {
  ImageOptions image;
  ImageName pinned;
  bool offline = false;
  /// What cuda-ci was started with, and where. It gets the same inside.
  Strings arguments;
  Environment start;
  /// For finding and asking the engine.
  Environment environment;
  /// They have the same paths inside as outside. Missing ones are made.
  Paths shared;
  /// So that a company's mirror works inside as it does outside.
  Variables index_settings;
  fs::path ca_file;
  /// With the folder of their leases, so that each test leases as on the host.
  Strings gpu_uuids;
  fs::path lease_folder;
};

/// Runs cuda-ci inside an image, through Docker or Podman, and returns its exit status.
int run_in_container(const ContainerRequest& request, const Store& store);

}  // namespace cudaci
