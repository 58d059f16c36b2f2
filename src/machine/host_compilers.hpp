#pragma once

#include "base/os/environment.hpp"
#include "model/host_compiler.hpp"

namespace cudaci {

/// The C++ compilers of this machine. Each is asked what it is only once.
class HostCompilers {
 public:
  /// `named` is the setting `host-compiler`. Answers are kept under `memos`.
  HostCompilers(Environment environment, std::string named, fs::path memos)
      : m_environment(std::move(environment)),
        m_named(std::move(named)),
        m_memos(std::move(memos)) {}

  bool is_one_named() const { return !m_named.empty(); }
  /// Whether neither the setting nor a variable of nvcc's names one.
  bool is_choice_open() const { return !asked_gcc() && named_for_nvcc().empty(); }
  /// 13 for the setting gcc@13, which is none of this machine's.
  std::optional<std::uint64_t> asked_gcc() const;
  /// The first within `limits`. If there is none, `refused` tells what there is.
  std::optional<HostCompiler> choose(const CompilerLimits& limits, Strings& refused) const;

 private:
  Paths named_for_nvcc() const;

  Environment m_environment;
  std::string m_named;
  fs::path m_memos;
  mutable std::map<fs::path, std::optional<HostCompiler>> m_compilers;
};

}  // namespace cudaci
