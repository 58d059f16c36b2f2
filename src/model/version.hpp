#pragma once

#include <compare>

#include "base/text/strings.hpp"

namespace cudaci {

/// A version, ordered as in PEP 440: 13.0.3 equals 13.0.3.0, and 13.10 follows 13.9.
class Version {
 public:
  Version() = default;
  Version(std::initializer_list<std::uint64_t> release);
  static std::optional<Version> parse(std::string_view text);
  /// For text that was checked before; anything else reads as version 0.
  static Version of(std::string_view text) { return parse(text).value_or(Version{0}); }

  /// The numbers before any suffix; those that were not written count as 0.
  std::uint64_t part(std::size_t index) const {
    return index < m_release.size() ? m_release[index] : 0;
  }
  std::size_t part_count() const { return m_release.size(); }
  /// The first `count` numbers alone.
  Version first(std::size_t count) const;
  bool starts_with(const Version& prefix) const { return first(prefix.part_count()) == prefix; }
  bool is_prerelease() const { return m_pre_phase != k_final || m_dev != k_none; }
  bool is_postrelease() const { return m_post != k_none; }
  const std::string& text() const { return m_text; }

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return (*this <=> other) == 0; }

 private:
  static constexpr std::int64_t k_none = -1;
  static constexpr std::int64_t k_final = 3;

  std::string m_text;
  std::uint64_t m_epoch = 0;
  std::vector<std::uint64_t> m_release;
  /// 0, 1 and 2 stand for a, b and rc.
  std::int64_t m_pre_phase = k_final;
  std::int64_t m_pre = 0;
  std::int64_t m_post = k_none;
  std::int64_t m_dev = k_none;
};

/// Conditions on a version, such as ">=2.29,<3". With none, every version fits.
class Specifier {
 public:
  static std::optional<Specifier> parse(std::string_view text);

  bool allows(const Version& version) const;
  /// True if it names one version, which may then be a yanked one or a pre-release.
  bool pins(const Version& version) const;
  bool empty() const { return m_clauses.empty(); }
  Specifier operator&(const Specifier& other) const;
  std::string text() const;

 private:
  struct Clause {
    std::string comparison;
    Version version;
    bool wildcard = false;

    bool allows(const Version& candidate) const;
  };

  std::vector<Clause> m_clauses;
};

}  // namespace cudaci
