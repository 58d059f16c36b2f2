#pragma once

#include "gpu/devices.hpp"
#include "plan/resources.hpp"
#include "toolchain/compatibility.hpp"
namespace cudaci {

/// The probe of this machine. Each answer is found on first use, and kept.
class Machine {
 public:
  /// What compilers say of themselves is kept under `notes`.
  Machine(Environment environment, std::string host_compiler, fs::path notes)
      : m_environment(std::move(environment)),
        m_host_compiler(std::move(host_compiler)),
        m_notes(std::move(notes)) {}

  /// The user's variables, without those that an earlier cuda-ci exported.
  const Environment& environment() const { return m_environment; }
  /// The GPUs that the driver lists.
  const GpuSurvey& gpus() const;
  /// Those of them that run a kernel.
  const GpuSurvey& working_gpus() const;
  Resources resources() const;

  /// The first host compiler within `limits`. If there is none, `refused` tells what there is.
  std::optional<HostCompiler> choose_host_compiler(const CompilerLimits& limits,
                                                   Strings& refused) const;
  /// Why this machine cannot use a CUDA release; empty if it can.
  std::string objection_to(const Version& release) const;

 private:
  Paths compiler_candidates() const;

  Environment m_environment;
  std::string m_host_compiler;
  fs::path m_notes;
  mutable std::optional<GpuSurvey> m_gpus;
  mutable std::optional<GpuSurvey> m_working_gpus;
  mutable std::map<fs::path, std::optional<HostCompiler>> m_compilers;
};

}  // namespace cudaci
