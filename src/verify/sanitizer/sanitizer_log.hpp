#pragma once

#include "base/os/files.hpp"

namespace cudaci {

/// A place in device code. It has no line without -lineinfo.
struct DevicePlace {
  std::string function;
  fs::path file;
  unsigned line = 0;
};

struct SanitizerFinding {
  /// "Invalid __global__ write of size 4 bytes"
  std::string headline;
  /// Where it happened, then the callers or the other side of a race.
  std::vector<DevicePlace> places;
  /// The first such record, whole.
  std::string text;
  std::uint64_t count = 1;

  /// Equal for the same fault in another thread, at another address or in another test.
  std::string identity() const;
};

/// What compute-sanitizer wrote, in one run or several.
struct SanitizerLog {
  /// Each fault once.
  std::vector<SanitizerFinding> findings;
  /// From the closing summaries; nothing if there is none.
  std::optional<std::uint64_t> reported;
  /// The first line that is neither a finding nor known to be harmless. Something may have gone
  /// unchecked.
  std::string tool_error;
  /// The runs that came to an end: with a summary, or with the word that CUDA was never called.
  std::size_t finished_runs = 0;

  static SanitizerLog parse(std::string_view text);
  static SanitizerLog read(const Paths& files);
};

/// Adds a finding, or counts it with one that is the same fault.
void add_finding(std::vector<SanitizerFinding>& findings, const SanitizerFinding& finding);

}  // namespace cudaci
