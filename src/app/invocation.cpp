#include "app/invocation.hpp"

#include "builders/build_system.hpp"
#include "config/option_table.hpp"
#include "toolchain/sources/source.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {
namespace {

Choices option_choices() {
  Choices choices{.build_systems = {"auto", "prebuilt"}};
  for (const auto& source : all_sources()) {
    choices.sources.push_back(source.name);
  }
  for (const auto& system : all_build_systems()) {
    choices.build_systems.push_back(system.name);
  }
  for (const auto& suite : all_suites()) {
    choices.suites.push_back(suite.name);
  }
  std::erase(choices.suites, "commands");  // A list of them asks for that one.
  return choices;
}

}  // namespace

Settings Invocation::read_settings(const fs::path& fallback_config) const {
  return load_settings(given, environment, option_choices(), secrets, fallback_config);
}

const Options& all_options() {
  static Settings unused;
  static const Environment none;
  static const Options options = options_of(unused, option_choices(), none);
  return options;
}

}  // namespace cudaci
