#include "base/text/units.hpp"

#include <charconv>
#include <cmath>

namespace cudaci {
namespace {

std::optional<double> parse_quantity(std::string_view text,
                                     const std::map<std::string, double>& units) {
  const std::size_t unit_start = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_real(text.substr(0, unit_start));
  const auto unit = units.find(lowercase(trim(text.substr(unit_start))));
  constexpr double largest = 1e18;
  if (!number || unit == units.end() || *number * unit->second > largest) {
    return std::nullopt;
  }
  return *number * unit->second;
}

}  // namespace

std::optional<double> parse_real(std::string_view text) {
  double value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  std::map<std::string, double> units{{"", 1}, {"b", 1}};
  double factor = 1;
  for (const std::string letter : {"k", "m", "g", "t"}) {
    factor *= 1024;
    for (const char* suffix : {"", "b", "i", "ib"}) {
      units[letter + suffix] = factor;
    }
  }
  const auto size = parse_quantity(trim(text), units);
  if (!size) {
    return std::nullopt;
  }
  return static_cast<std::uint64_t>(*size);
}

std::optional<double> parse_duration(std::string_view text) {
  return parse_quantity(trim(text), {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
}

std::string format_size(std::uint64_t bytes) {
  const auto value = static_cast<double>(bytes);
  if (bytes >= k_gib) {
    return fmt::format("{:.2f} GiB", value / k_gib);
  }
  if (bytes >= k_mib) {
    return fmt::format("{:.1f} MiB", value / k_mib);
  }
  if (bytes >= k_kib) {
    return fmt::format("{:.0f} KiB", value / k_kib);
  }
  return fmt::format("{} B", bytes);
}

std::string format_duration(double seconds) {
  if (seconds < 90) {
    return fmt::format("{:.1f} s", seconds);
  }
  const auto whole = std::lround(seconds);
  return fmt::format("{} min {} s", whole / 60, whole % 60);
}

}  // namespace cudaci
