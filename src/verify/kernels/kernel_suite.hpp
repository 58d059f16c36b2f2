#pragma once

#include "verify/binaries/baseline.hpp"
#include "verify/binaries/device_code.hpp"
#include "verify/kernels/arrays.hpp"
#include "verify/kernels/reference.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

/// The checks of `verify.kernels`: one test for each entry and choice of sizes.
class KernelSuite : public Suite {
 public:
  /// Does all that needs no GPU: checks each entry against its kernel, writes the inputs under
  /// `folder`, and runs the references. Refuses a wrong entry with its file and line.
  KernelSuite(const SuiteContext& context, const Cuobjdump& cuobjdump, const std::vector<Gpu>& gpus,
              Baseline& baseline, fs::path folder);
  KernelSuite(const KernelSuite&) = delete;
  KernelSuite& operator=(const KernelSuite&) = delete;
  /// Keeps only the arrays of failed checks.
  ~KernelSuite() override;

  std::optional<std::size_t> size() const override { return m_tests.size(); }
  void drop_gpu_tests() override { m_tests.clear(); }
  std::vector<TestProcess> processes(std::size_t slots, std::size_t gpus,
                                     const Rerun* rerun) override;
  std::vector<CaseResult> results(const TestProcess& process, const TestRun& run) override;

  /// The checks that fail whatever the kernel does, because of their reference.
  std::vector<CaseResult> weak_checks();
  /// The entries that were left out, and the timings.
  const Strings& notes() const { return m_notes; }

 private:
  struct Test {
    const KernelSpec* spec = nullptr;
    PreparedCase prepared;
    std::string symbol;
    Strings weaknesses;
    bool failed = false;
  };

  void prepare(const KernelSpec& spec, const Cuobjdump& cuobjdump, const std::vector<Gpu>& gpus,
               std::size_t& position);
  Strings judge_timing(const std::string& name, const Test& test, const std::vector<double>& times,
                       const std::string& gpu);
  void fail(CaseResult& result, Test& test, const Strings& problems) const;

  const SuiteContext& m_context;
  Baseline& m_baseline;
  fs::path m_folder;
  std::map<std::string, Test> m_tests;
  /// By UUID.
  Variables m_gpu_models;
  Strings m_notes;
};

}  // namespace cudaci
