#pragma once

#include "verify/suites/suite.hpp"

namespace cudaci {

SuiteKind ctest_suite();

}  // namespace cudaci
