#pragma once

#include <span>

#include "base/text/strings.hpp"

namespace cudaci {

/// The type of an array's elements: i8 to i64, u8 to u64, f16, bf16, f32 or f64.
struct ElementType {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, real, brain_float };
  Kind kind = Kind::real;
  std::size_t size = 4;

  static const Strings& names();
  static std::optional<ElementType> parse(std::string_view name);
  std::string name() const;
  bool is_integer() const { return kind == Kind::signed_integer || kind == Kind::unsigned_integer; }
  /// Whether an integer type has this value, or a real type reaches it.
  bool holds(long double value) const;
  bool operator==(const ElementType&) const = default;

  // Number is double, or long double where 64-bit integers must stay exact.
  template <class Number>
  void decode(const char* bytes, std::span<Number> values) const;
  /// Rounds to the nearest value of the type. Integers must be in range.
  template <class Number>
  void encode(std::span<const Number> values, char* bytes) const;
};

}  // namespace cudaci
