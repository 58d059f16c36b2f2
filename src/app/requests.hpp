#pragma once

#include "app/plan.hpp"
#include "bundle/bundle_writer.hpp"

namespace cudaci {

ToolchainRequest toolchain_request(const Plan& plan);
/// What that needs from the registries; nothing if its source needs nothing.
std::optional<Request> packages_request(const Plan& plan);
/// `prebuilt` is empty unless the build is from elsewhere.
EnvironmentRequest environment_request(Plan& plan, const Toolchain& toolchain,
                                       const Products& prebuilt);
BuildRequest build_request(const Plan& plan);
BundleRequest bundle_request(const Plan& plan, const Setup& setup);
VerifyRequest verify_request(Plan& plan, const Setup& setup, const Products& build);
ContainerRequest container_request(Plan& plan);

}  // namespace cudaci
