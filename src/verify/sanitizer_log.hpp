#pragma once

#include "util/files.hpp"
#include "util/strings.hpp"
namespace cudaci {

struct SanitizerFinding {
  /// "Invalid __global__ write of size 4 bytes"
  std::string headline;
  std::string function;
  fs::path file;
  unsigned line = 0;
  /// The first such record, whole.
  std::string text;
  std::uint64_t count = 1;

  /// Equal for the same fault in another thread, at another address or in another test.
  std::string identity() const;
};

/// What compute-sanitizer wrote.
struct SanitizerLog {
  /// Each fault once.
  std::vector<SanitizerFinding> findings;
  /// From the closing summary; nothing if the tool never got that far.
  std::optional<std::uint64_t> reported;
  /// The tool's own trouble, which means that something went unchecked.
  std::string tool_error;

  static SanitizerLog parse(std::string_view text);
  static SanitizerLog read(const fs::path& file);
};

/// Adds a finding, or counts it with one that is the same fault.
void add_finding(std::vector<SanitizerFinding>& findings, const SanitizerFinding& finding);

}  // namespace cudaci
