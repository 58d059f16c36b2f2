#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

using Bindings = std::map<std::string, long double>;

/// Evaluates numbers, names, + - * / %, brackets, and min, max and ceil_div. As in C, a division
/// of whole numbers drops the remainder unless one is written with a point.
/// Throws a usage error.
long double evaluate(std::string_view expression, const Bindings& names);

}  // namespace cudaci
