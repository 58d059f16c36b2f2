#pragma once

#include "verify/binaries/device_code.hpp"
#include "verify/kernels/arrays.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

struct PreparedCase {
  const KernelCase* launch = nullptr;
  CaseFolder folder;
};

/// Puts what the entry's reference expects of each launch into that launch's folder.
void run_reference(const KernelSpec& spec, const std::vector<PreparedCase>& cases,
                   const SuiteContext& context);

}  // namespace cudaci
