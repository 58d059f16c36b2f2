#include "base/text/secrets.hpp"

#include "base/text/percent_encoding.hpp"

namespace cudaci {
namespace {

constexpr std::string_view k_word_ends = " \t\r\n\"'|";
constexpr std::size_t k_longest_plain_word = 7;

/// What a login without a password is.
enum class LoneLogin : std::uint8_t { is_a_name, may_be_token };

/// `address` starts after the scheme. A mistyped password may hold any character.
std::string password_of(std::string_view address, LoneLogin lone) {
  const std::size_t at = address.rfind('@');
  if (at == std::string_view::npos || address.substr(at).starts_with("@sha256:")) {
    return {};
  }
  const std::string_view login = address.substr(0, at);
  const std::string_view password = after(login, ":");
  const bool is_port = contains(password, "/") && parse_number(before_any(password, "/"));
  if (contains(before_any(login, ":"), "/") || is_port) {
    return {};
  }
  if (password.empty()) {
    return std::string(lone == LoneLogin::may_be_token ? before_any(login, ":") : "");
  }
  // A path may hold an @ too.
  const std::string_view authority = before_any(password, "/");
  const bool ends_in_path = authority != password && contains(authority, "@");
  return std::string(ends_in_path ? authority.substr(0, authority.rfind('@')) : password);
}

}  // namespace

Strings url_passwords(std::string_view text) {
  Strings passwords;
  for (std::size_t at = text.find("://"); at != std::string_view::npos;) {
    const std::size_t next = text.find("://", at + 1);
    const std::string_view address = before_any(text.substr(0, next).substr(at + 3), k_word_ends);
    if (std::string password =
            password_of(address, text.substr(0, at).ends_with("ssh") ? LoneLogin::is_a_name
                                                                     : LoneLogin::may_be_token);
        !password.empty()) {
      passwords.push_back(std::move(password));
    }
    at = next;
  }
  return passwords;
}

Strings secrets_in(std::string_view text) {
  Strings secrets = url_passwords(text);
  for (const auto& word : split(text, k_word_ends)) {
    std::string_view address = word;
    while (contains(before_any(address, ":@"), "=")) {
      address = after(address, "=");
    }
    const std::size_t slash = address.find_first_not_of("abcdefghijklmnopqrstuvwxyz:;");
    const bool has_scheme = slash != std::string_view::npos && address[slash] == '/' &&
                            starts_with_any(address, {"ht", "redis", "grpc", "/"});
    address.remove_prefix(
        has_scheme ? std::min(address.find_first_not_of('/', slash), address.size()) : 0);
    if (std::string password =
            contains(word, "://")
                ? ""
                : password_of(address, has_scheme ? LoneLogin::may_be_token : LoneLogin::is_a_name);
        !password.empty()) {
      secrets.push_back(std::move(password));
    }
    for (const auto& pair : split(word, "?&,")) {
      for (std::string_view rest = pair; contains(rest, "="); rest = after(rest, "=")) {
        if (is_secret(before_any(rest, "="), after(rest, "="))) {
          secrets.emplace_back(after(rest, "="));
        }
      }
    }
  }
  return secrets;
}

bool is_secret(std::string_view name, std::string_view value) {
  const Strings words = split(uppercase(name), "_-");
  const auto names = [&](std::initializer_list<std::string_view> some) {
    return std::ranges::any_of(words, [&](const auto& word) { return is_one_of(word, some); });
  };
  const bool is_setting =
      value.empty() || value.starts_with('$') ||
      is_one_of(lowercase(value), {"true", "false", "on", "off", "yes", "no", "none", "auto"}) ||
      (value.size() < 6 && parse_number(value));
  if (is_setting || words.empty() || is_one_of(words.back(), {"PATH", "FILE", "DIR"})) {
    return false;
  }
  return names({"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIALS", "APIKEY",
                "SIG", "SIGNATURE"}) ||
         (names({"KEY"}) && !names({"CACHE", "PUBLIC", "SORT"}) &&
          (value.size() > k_longest_plain_word ||
           names({"API", "ACCESS", "PRIVATE", "LICENSE", "AUTH"})));
}

std::string masked(std::string_view text, std::string_view secret) {
  const auto joins = [&](std::size_t at) {
    return secret.size() <= k_longest_plain_word && at < text.size() &&
           (is_identifier_char(text[at]) || text[at] == '-');
  };
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = text.find(secret); at != std::string_view::npos;
       at = text.find(secret, std::max(at + 1, done))) {
    const std::size_t end = at + secret.size();
    const bool is_folder = secret.size() <= k_longest_plain_word && at > 0 && text[at - 1] == '/' &&
                           text.substr(end).starts_with('/');
    if (!joins(at - 1) && !joins(end) && !is_folder) {
      result.append(text.substr(done, at - done)).append("***");
      done = end;
    }
  }
  return result.append(text.substr(done));
}

void Secrets::add(const std::string& secret) {
  constexpr std::size_t shortest = 4;  // Shorter ones would garble ordinary words.
  if (secret.size() >= shortest) {
    add_once(m_secrets, secret);
    // Or one that is a part of another would leave the rest of it to be seen.
    std::ranges::sort(m_secrets, std::greater{}, &std::string::size);
  }
}

void Secrets::add_those_in(std::string_view text) {
  for (const auto& secret : secrets_in(text)) {
    add(secret);
    add(percent_decode(secret));
  }
}

std::string Secrets::mask(std::string_view text) const {
  std::string result(text);
  for (const auto& secret : m_secrets) {
    result = masked(result, secret);
  }
  for (const auto& password : url_passwords(result)) {
    result = replace_all(result, password + "@", "***@");
  }
  return result;
}

}  // namespace cudaci
