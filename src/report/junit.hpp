#pragma once

#include "report/report.hpp"

namespace cudaci {

void publish_junit(const Report& report, const ReportOptions& options);

/// A test suite for each check. What was not verified is skipped, never passed.
std::string junit_report(const Report& report);

}  // namespace cudaci
