#pragma once

#include "environment/setup.hpp"
#include "model/verification.hpp"

namespace cudaci {

/// All that a command found out. Each output format shows it in its own way.
struct Report {
  GpuMode gpu_mode = GpuMode::required;
  /// Whether the command has a verdict: it verifies, or it failed.
  bool verifies = false;
  std::optional<Setup> setup;
  std::optional<Products> build;
  Verification verification;
  /// The compilers' messages.
  Annotations annotations;
  /// What ended the command early.
  std::optional<Error> error;

  /// The exported variables as they may be shown.
  Variables shown_variables;

  /// Takes the secrets out of every text that may hold one. Call it before any format.
  void mask(const Secrets& secrets);

  Verdict verdict() const;
  /// "gpu" or "build"
  const char* scope() const { return gpu_mode == GpuMode::off || !verifies ? "build" : "gpu"; }
  /// "passed (build only)"
  std::string verdict_text() const;
  std::string tests_not_run_text() const;
  ExitCode exit_code() const;
  /// The toolchain, GPU, driver and commit, by the labels that reports show.
  std::vector<std::pair<std::string, std::string>> facts() const;
};

/// Text of any origin as valid UTF-8 with no control characters but tabs and line feeds and no
/// terminal escapes, cut to about `limit` bytes.
std::string printable(std::string_view text, std::size_t limit = std::string::npos);

struct ReportOptions {
  Environment environment;
  /// Empty for no file.
  fs::path junit;
  bool json = false;
};

/// Writes a report in every format that is asked for, apart from the terminal's.
void publish(const Report& report, const ReportOptions& options);

void publish_to_github(const Report& report, const ReportOptions& options);

}  // namespace cudaci
