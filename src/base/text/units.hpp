#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

inline constexpr std::uint64_t k_kib = 1024;
inline constexpr std::uint64_t k_mib = 1024 * k_kib;
inline constexpr std::uint64_t k_gib = 1024 * k_mib;

/// Reads "500M", "1.5 GiB" or plain bytes. Every unit is a power of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);
/// Reads "90", "90s", "5m" or "1.5h", as seconds.
std::optional<double> parse_duration(std::string_view text);
/// The whole text as a finite decimal number.
std::optional<double> parse_real(std::string_view text);

std::string format_size(std::uint64_t bytes);
std::string format_duration(double seconds);

}  // namespace cudaci
