#pragma once

#include "base/text/secrets.hpp"
#include "model/products.hpp"
#include "toolchain/resolver.hpp"

namespace cudaci {

/// The config as a bundle may carry it; nothing if the file holds no secret. A variable or an
/// address with a secret is left out, for the verifying job to give again. In a command it is ***.
std::optional<std::string> config_without_secrets(const fs::path& config, Secrets secrets);

}  // namespace cudaci
