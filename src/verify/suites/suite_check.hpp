#pragma once

#include "verify/suites/suite.hpp"

namespace cudaci {

enum class SuiteOrigin : std::uint8_t { asked_for, detected };

/// Runs a suite, shows each result as it comes, and sums them up. A suite in which nothing
/// passed fails if it was asked for, and is otherwise not verified.
Check run_suite(const std::string& name, Suite& suite, SuiteOrigin origin, const GpuPool& pool,
                const Environment& environment);

/// "[12] passed  saxpy (0.3 s)"
void show_progress(std::size_t number, const CaseResult& result);

}  // namespace cudaci
