#pragma once

#include "report/report.hpp"

namespace cudaci {

void publish_json(const Report& report, const ReportOptions& options);

}  // namespace cudaci
