#pragma once

#include "util/environment.hpp"
namespace cudaci {

/// What a program prints for a flag such as --version. The answer is kept under `notes` until the
/// program changes. A script is asked every time, since it may start anything.
std::string ask_once(const fs::path& program, const std::string& flag,
                     const Environment& environment, const fs::path& notes);

}  // namespace cudaci
