#pragma once

#include "base/formats/yaml.hpp"
#include "base/os/environment.hpp"
#include "model/verify_options.hpp"

namespace cudaci {

// Readers for the settings under `verify` that have a structure of their own.

void read_tests(const YamlNode& node, const Strings& suites, VerifyOptions& verify);
std::vector<SanitizerOptions> read_sanitizers(const YamlNode& node);
std::vector<ResourceBudget> read_budgets(const YamlNode& node);
Shard read_shard(const YamlNode& node);

}  // namespace cudaci
