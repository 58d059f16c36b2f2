#pragma once

#include "base/os/process.hpp"

namespace cudaci {

/// Runs programs that can read whatever we can, but write, create and remove only in some folders,
/// in their TMPDIR and under /dev. The kernel's Landlock enforces that, and needs no privilege.
class ConfinedProcesses : public ProcessRunner {
 public:
  explicit ConfinedProcesses(Paths writable) : m_writable(std::move(writable)) {}

  /// Landlock came with Linux 5.13, and a kernel or a container may have it turned off.
  static bool are_available();

  ProcessStatus run(const Command& command, const OutputSink& on_output,
                    const OutputSink& on_error) const override;

 private:
  Paths m_writable;
};

}  // namespace cudaci
