#pragma once

#include "verify/suites/suite.hpp"

namespace cudaci {

SuiteKind command_suite();

}  // namespace cudaci
