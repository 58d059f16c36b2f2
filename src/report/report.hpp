#pragma once

#include "build/build_output.hpp"
#include "toolchain/setup.hpp"
#include "verify/verification.hpp"
namespace cudaci {

/// All that a command found out. Each output format shows it in its own way.
struct Report {
  /// The setting verify.gpu.
  std::string gpu_mode;
  /// Whether the command has a verdict: it verifies, or it failed.
  bool verifies = false;
  std::optional<Setup> setup;
  std::optional<BuildOutput> build;
  Verification verification;
  /// The compilers' messages.
  Annotations annotations;
  /// What ended the command early.
  std::optional<Error> error;

  Verdict verdict() const;
  /// "gpu" or "build"
  const char* scope() const { return gpu_mode == "off" || !verifies ? "build" : "gpu"; }
  /// "passed (build only)"
  std::string verdict_text() const;
  std::string tests_not_run_text() const;
  ExitCode exit_code() const;
  /// The toolchain, GPU, driver and commit, by the labels that reports show.
  std::vector<std::pair<std::string, std::string>> facts() const;
};

/// Text of any origin as valid UTF-8 with no control characters but tabs and line feeds, no
/// terminal escapes and no known secret, cut to about `limit` bytes.
std::string printable(std::string_view text, std::size_t limit = std::string::npos);

}  // namespace cudaci
