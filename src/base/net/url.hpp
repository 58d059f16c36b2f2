#pragma once

#include "base/text/paths.hpp"

namespace cudaci {

/// An http, https or file address. Credentials are kept apart, so that they cannot be shown.
class Url {
 public:
  Url() = default;
  /// Reads a URL, or a local path relative to `base`. Throws a usage error.
  static Url parse(std::string_view text, const fs::path& base = {});
  static Url from_path(const fs::path& path);

  /// Follows a link. Credentials carry over only to the same scheme, host and port.
  Url resolve(std::string_view reference) const;
  /// This address as a folder, with `path` appended.
  Url operator/(std::string_view path) const;
  /// This address with `suffix` added to its last path segment.
  Url with_suffix(std::string_view suffix) const;

  /// What to request: no credentials and no fragment.
  const std::string& address() const { return m_address; }
  /// What to show: no query either, since signed links keep their secret there.
  std::string display() const;
  /// "scheme://host:port"
  std::string origin() const;
  const std::string& user() const { return m_user; }
  const std::string& password() const { return m_password; }

  bool is_local() const { return m_address.starts_with("file:"); }
  fs::path local_path() const;

 private:
  static Url combine(const std::string& base, std::string_view reference);

  std::string m_address;
  std::string m_user;
  std::string m_password;
};

}  // namespace cudaci
