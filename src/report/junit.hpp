#pragma once

#include "report/report.hpp"
namespace cudaci {

/// A test suite for each check. What was not verified is skipped, never passed.
std::string junit_report(const Report& report);

/// For XML and HTML alike.
std::string escape_markup(std::string_view text, std::size_t limit = std::string::npos);

}  // namespace cudaci
