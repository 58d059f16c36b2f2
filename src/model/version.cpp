#include "model/version.hpp"

#include <limits>
#include <tuple>

namespace cudaci {
namespace {

std::optional<std::int64_t> take_number(std::string_view& text) {
  constexpr std::size_t most_digits = 18;
  const std::size_t length = std::min(text.find_first_not_of("0123456789"), text.size());
  if (length == 0 || length > most_digits) {
    return std::nullopt;
  }
  const auto number = static_cast<std::int64_t>(number_or_zero(text.substr(0, length)));
  text.remove_prefix(length);
  return number;
}

/// Takes a suffix such as ".post2" or "rc" and gives its number.
std::optional<std::int64_t> take_suffix(std::string_view& text,
                                        std::initializer_list<std::string_view> spellings) {
  std::string_view rest = text.substr(starts_with_any(text, {".", "-", "_"}) ? 1 : 0);
  for (const auto spelling : spellings) {
    if (!rest.starts_with(spelling)) {
      continue;
    }
    rest.remove_prefix(spelling.size());
    if (rest.size() > 1 && starts_with_any(rest, {".", "-", "_"}) && is_digit(rest[1])) {
      rest.remove_prefix(1);
    }
    const auto number = take_number(rest).value_or(0);
    text = rest;
    return number;
  }
  return std::nullopt;
}

std::string dotted(const std::vector<std::uint64_t>& numbers) {
  Strings parts;
  for (const auto number : numbers) {
    parts.push_back(std::to_string(number));
  }
  return join(parts, ".");
}

}  // namespace

Version::Version(std::initializer_list<std::uint64_t> release)
    : m_text(dotted(release)), m_release(release) {}

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  version.m_text = lowercase(trim(text));
  if (version.m_text.starts_with('v')) {
    version.m_text.erase(0, 1);
  }
  // A local label (+cu130) takes no part in any comparison made here.
  const std::string_view label = after(version.m_text, "+");
  if (version.m_text.ends_with('+') || !std::ranges::all_of(label, [](char c) {
        return is_identifier_char(c) || c == '.' || c == '-';
      })) {
    return std::nullopt;
  }
  std::string_view rest = before_any(version.m_text, "+");
  auto number = take_number(rest);
  if (number && rest.starts_with('!')) {
    version.m_epoch = static_cast<std::uint64_t>(*number);
    rest.remove_prefix(1);
    number = take_number(rest);
  }
  while (number) {
    version.m_release.push_back(static_cast<std::uint64_t>(*number));
    if (rest.size() < 2 || rest[0] != '.' || !is_digit(rest[1])) {
      break;
    }
    rest.remove_prefix(1);
    number = take_number(rest);
  }
  if (!number) {
    return std::nullopt;
  }

  if (const auto alpha = take_suffix(rest, {"alpha", "a"})) {
    std::tie(version.m_pre_phase, version.m_pre) = std::pair(0, *alpha);
  } else if (const auto beta = take_suffix(rest, {"beta", "b"})) {
    std::tie(version.m_pre_phase, version.m_pre) = std::pair(1, *beta);
  } else if (const auto candidate = take_suffix(rest, {"preview", "pre", "rc", "c"})) {
    std::tie(version.m_pre_phase, version.m_pre) = std::pair(2, *candidate);
  }
  if (rest.size() > 1 && rest[0] == '-' && is_digit(rest[1])) {
    rest.remove_prefix(1);
    version.m_post = take_number(rest).value_or(k_none);
  } else {
    version.m_post = take_suffix(rest, {"post", "rev", "r"}).value_or(k_none);
  }
  version.m_dev = take_suffix(rest, {"dev"}).value_or(k_none);
  if (!rest.empty()) {
    return std::nullopt;
  }
  return version;
}

Version Version::first(std::size_t count) const {
  Version start;
  start.m_epoch = m_epoch;
  for (std::size_t i = 0; i < count; ++i) {
    start.m_release.push_back(part(i));
  }
  start.m_text = dotted(start.m_release);
  return start;
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  if (m_epoch != other.m_epoch) {
    return m_epoch <=> other.m_epoch;
  }
  for (std::size_t i = 0; i < std::max(part_count(), other.part_count()); ++i) {
    if (part(i) != other.part(i)) {
      return part(i) <=> other.part(i);
    }
  }
  const auto suffix_rank = [](const Version& v) {
    const bool bare_dev = v.m_pre_phase == k_final && v.m_post == k_none && v.m_dev != k_none;
    return std::tuple(bare_dev ? k_none : v.m_pre_phase, v.m_pre, v.m_post,
                      v.m_dev == k_none ? std::numeric_limits<std::int64_t>::max() : v.m_dev);
  };
  return suffix_rank(*this) <=> suffix_rank(other);
}

bool Specifier::Clause::allows(const Version& candidate) const {
  const std::size_t parts = std::max(candidate.part_count(), version.part_count());
  const bool same_release = candidate.first(parts) == version.first(parts);
  const bool equal = wildcard ? candidate.starts_with(version) : candidate == version;
  if (comparison == "==") {
    return equal;
  }
  if (comparison == "!=") {
    return !equal;
  }
  if (comparison == ">=") {
    return candidate >= version;
  }
  if (comparison == "<=") {
    return candidate <= version;
  }
  if (comparison == "<") {
    return candidate < version &&
           !(same_release && candidate.is_prerelease() && !version.is_prerelease());
  }
  if (comparison == ">") {
    return candidate > version &&
           !(same_release && candidate.is_postrelease() && !version.is_postrelease());
  }
  return candidate >= version && candidate.starts_with(version.first(version.part_count() - 1));
}

std::optional<Specifier> Specifier::parse(std::string_view text) {
  Specifier specifier;
  for (const auto& piece : split(text, ",")) {
    const std::size_t length = std::min(piece.find_first_not_of("<>=!~"), piece.size());
    Clause clause{.comparison = piece.substr(0, length), .wildcard = piece.ends_with(".*")};
    if (clause.comparison == "===") {
      clause.comparison = "==";
    }
    const auto version =
        Version::parse(piece.substr(length, piece.size() - length - (clause.wildcard ? 2 : 0)));
    const bool valid =
        version &&
        (is_one_of(clause.comparison, {"==", "!="}) ||
         (!clause.wildcard && (is_one_of(clause.comparison, {"<", "<=", ">", ">="}) ||
                               (clause.comparison == "~=" && version->part_count() > 1))));
    if (!valid) {
      return std::nullopt;
    }
    clause.version = *version;
    specifier.m_clauses.push_back(std::move(clause));
  }
  return specifier;
}

bool Specifier::allows(const Version& version) const {
  return std::ranges::all_of(m_clauses,
                             [&](const Clause& clause) { return clause.allows(version); });
}

bool Specifier::pins(const Version& version) const {
  return std::ranges::any_of(m_clauses, [&](const Clause& clause) {
    return clause.comparison == "==" && clause.version == version;
  });
}

Specifier Specifier::operator&(const Specifier& other) const {
  Specifier both = *this;
  append(both.m_clauses, other.m_clauses);
  return both;
}

std::string Specifier::text() const {
  Strings pieces;
  for (const auto& clause : m_clauses) {
    add_once(pieces, clause.comparison + clause.version.text() + (clause.wildcard ? ".*" : ""));
  }
  std::ranges::sort(pieces, std::greater{});
  return join(pieces, ",");
}

}  // namespace cudaci
