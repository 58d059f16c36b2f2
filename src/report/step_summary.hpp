#pragma once

#include "report/report.hpp"

namespace cudaci {

/// The Markdown for GitHub's step summary, well under its limit of 1 MiB.
std::string step_summary(const Report& report);

}  // namespace cudaci
