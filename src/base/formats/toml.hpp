#pragma once

#include "base/formats/json.hpp"

namespace cudaci {

/// A TOML file's tables as JSON; an empty object if there is no such file. Refuses a malformed one.
Json read_toml_file(const fs::path& path);

}  // namespace cudaci
