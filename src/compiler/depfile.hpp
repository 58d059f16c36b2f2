#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// The prerequisites of the first rule in a Makefile-style dependency file.
Strings parse_depfile(std::string_view text);

/// `targets` are written as they are; with `phony`, each header also gets an empty rule.
std::string format_depfile(const Strings& targets, const Strings& prerequisites, bool phony);

std::string escape_for_make(std::string_view path);

}  // namespace cudaci
