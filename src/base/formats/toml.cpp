#include <fmt/format.h>
// TOML 1.1, which pip and uv read.
#define TOML_ENABLE_UNRELEASED_FEATURES 1
#include <toml++/toml.h>

#include <sstream>

#include "base/formats/toml.hpp"
#include "base/os/files.hpp"

namespace cudaci {

Json read_toml_file(const fs::path& path) {
  const std::string text = text_of(path);
  try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(text));
    return parse_json_object(json.str());
  } catch (const toml::parse_error& problem) {
    throw usage_error(
        fmt::format("{}:{}: {}", path.string(), problem.source().begin.line, problem.description()),
        "correct the file's TOML");
  }
}

}  // namespace cudaci
