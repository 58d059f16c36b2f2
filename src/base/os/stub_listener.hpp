#pragma once

#include "base/os/files.hpp"

namespace cudaci {

/// A stub sends its message to the abstract socket whose name is this, followed by the eight bytes
/// of the mark that its process has inherited.
inline constexpr std::string_view k_stub_socket_prefix("\0stubs", 6);

/// Hears of each call of a link-only stub in the processes that start from now on, whatever becomes
/// of their output and their exit status.
class StubListener {
 public:
  /// `name` must be the same from run to run, since a build server such as Bazel's keeps the mark
  /// of the run that started it. If an outer run listens under that name, this one hears nothing.
  explicit StubListener(const std::string& name);

  /// Whether one was called since this was last asked.
  bool heard_a_call() const;

 private:
  Fd m_socket;
};

}  // namespace cudaci
