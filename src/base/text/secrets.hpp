#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

/// The passwords and tokens of the URLs in a text.
Strings url_passwords(std::string_view text);

/// Those, those of addresses with a missing or mistyped scheme, and each NAME=value that is a
/// secret. It is for what the user gave us, and too eager for a build's output.
Strings secrets_in(std::string_view text);

/// Whether a variable is a credential by its name, as API_KEY is and CACHE_KEY is not, and has a
/// value that can be one.
bool is_secret(std::string_view name, std::string_view value);

/// `text` with *** for `secret`. A short one counts only as a word by itself, and not as a part of
/// a name or a path.
std::string masked(std::string_view text, std::string_view secret);

/// The secrets that one run was given.
class Secrets {
 public:
  void add(const std::string& secret);
  /// Adds each that a setting or an argument holds.
  void add_those_in(std::string_view text);

  /// `text` with *** for each of them, and for the password of any URL.
  std::string mask(std::string_view text) const;
  bool occur_in(std::string_view text) const { return mask(text) != text; }

 private:
  Strings m_secrets;
};

}  // namespace cudaci
