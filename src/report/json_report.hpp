#pragma once

#include "report/report.hpp"
namespace cudaci {

/// What --json prints.
std::string json_report(const Report& report);

}  // namespace cudaci
