#pragma once

#include "verify/suites/suite.hpp"

namespace cudaci {

SuiteKind pytest_suite();

}  // namespace cudaci
