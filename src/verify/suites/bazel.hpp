#pragma once

#include "verify/suites/suite.hpp"

namespace cudaci {

SuiteKind bazel_suite();

}  // namespace cudaci
