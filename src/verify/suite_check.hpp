#pragma once

#include "gpu/lease.hpp"
#include "verify/suite.hpp"
namespace cudaci {

/// Runs a suite, shows each result as it comes, and sums them up. A suite in which nothing
/// passed fails if it was `asked_for`, and is otherwise not verified.
Check run_suite(const std::string& name, Suite& suite, bool asked_for, const GpuPool& pool,
                const Environment& environment);

/// "[12] passed  saxpy (0.3 s)"
void show_progress(std::size_t number, const CaseResult& result);

}  // namespace cudaci
