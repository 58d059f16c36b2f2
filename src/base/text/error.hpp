#pragma once

#include <stdexcept>

#include "base/text/cause.hpp"
#include "base/text/strings.hpp"

namespace cudaci {

enum class ExitCode : std::uint8_t {
  success = 0,
  failed = 1,
  usage = 2,
  unavailable = 3,
  no_gpu = 4,
  bug = 70,
};

/// A failure that the user can act on: what went wrong, how to fix it, and the exit status.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message, std::string hint = {})
      : std::runtime_error(message), m_code(code), m_hint(std::move(hint)) {}

  ExitCode code() const { return m_code; }
  const std::string& hint() const { return m_hint; }
  Cause cause() const { return m_cause; }

  Error because(Cause cause) const {
    Error error = *this;
    error.m_cause = cause;
    return error;
  }

 private:
  ExitCode m_code;
  std::string m_hint;
  Cause m_cause = Cause::other;
};

inline Error usage_error(const std::string& message, std::string hint = {}) {
  return {ExitCode::usage, message, std::move(hint)};
}

inline Error unavailable(const std::string& message, std::string hint = {}) {
  return {ExitCode::unavailable, message, std::move(hint)};
}

inline Error failure(const std::string& message, std::string hint = {}) {
  return {ExitCode::failed, message, std::move(hint)};
}

/// The bytes are not what their format promises. The caller knows which file that is.
class DamagedData : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace cudaci
