#pragma once

#include "config/settings.hpp"
#include "util/yaml.hpp"
namespace cudaci {

// Readers for the settings under `verify` that have a structure of their own.

void read_tests(const YamlNode& node, VerifySettings& verify);
std::vector<SanitizerSettings> read_sanitizers(const YamlNode& node);
std::vector<ResourceBudget> read_budgets(const YamlNode& node);
Shard read_shard(const YamlNode& node);

}  // namespace cudaci
