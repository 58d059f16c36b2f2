#include "base/formats/element_type.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace cudaci {
namespace {

/// A 16-bit float with this many bits of fraction: 10 for f16, 7 for bf16.
template <int fraction_bits>
struct SmallFloat {
  static constexpr unsigned k_sign = 0x8000;
  static constexpr unsigned k_one = 1U << unsigned{fraction_bits};
  static constexpr unsigned k_infinity = k_sign - k_one;
  static constexpr int k_least_exponent = 2 - static_cast<int>(k_sign / k_one / 2);

  std::uint16_t bits;

  SmallFloat() = default;
  explicit SmallFloat(long double value)
      : bits(static_cast<std::uint16_t>((std::signbit(value) ? k_sign : 0) |
                                        magnitude_bits(std::abs(static_cast<double>(value))))) {}

  explicit operator double() const {
    const unsigned magnitude = bits & ~k_sign;
    const unsigned field = magnitude / k_one;
    double value =
        std::ldexp(magnitude % k_one + (field > 0 ? k_one : 0),
                   k_least_exponent + static_cast<int>(std::max(field, 1U)) - 1 - fraction_bits);
    if (magnitude >= k_infinity) {
      value = magnitude == k_infinity ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
    }
    return (bits & k_sign) != 0 ? -value : value;
  }
  explicit operator long double() const { return static_cast<double>(*this); }

  static unsigned magnitude_bits(double value) {
    if (!std::isfinite(value)) {
      return std::isnan(value) ? k_infinity + k_one / 2 : k_infinity;
    }
    const int exponent =
        value == 0 ? k_least_exponent : std::max(std::ilogb(value), k_least_exponent);
    // A fraction that rounds up carries into the exponent by itself.
    const auto steps =
        static_cast<unsigned>(std::nearbyint(std::ldexp(value, fraction_bits - exponent)));
    return std::min(static_cast<unsigned>(exponent - k_least_exponent) * k_one + steps, k_infinity);
  }
};

template <class Signed, class Visitor>
void visit_integer(ElementType::Kind kind, Visitor visit) {
  if (kind == ElementType::Kind::signed_integer) {
    visit(Signed{});
  } else {
    visit(std::make_unsigned_t<Signed>{});
  }
}

/// Calls `visit` with a value of the C++ type that stores `type`.
template <class Visitor>
void visit_storage(const ElementType& type, Visitor visit) {
  if (type.kind == ElementType::Kind::brain_float) {
    return visit(SmallFloat<7>{});
  }
  switch (type.size) {
    case 1:
      return visit_integer<std::int8_t>(type.kind, visit);
    case 2:
      return type.is_integer() ? visit_integer<std::int16_t>(type.kind, visit)
                               : visit(SmallFloat<10>{});
    case 4:
      return type.is_integer() ? visit_integer<std::int32_t>(type.kind, visit) : visit(float{});
    default:
      return type.is_integer() ? visit_integer<std::int64_t>(type.kind, visit) : visit(double{});
  }
}

}  // namespace

const Strings& ElementType::names() {
  static const Strings all{"i8",  "i16", "i32", "i64",  "u8",  "u16",
                           "u32", "u64", "f16", "bf16", "f32", "f64"};
  return all;
}

std::optional<ElementType> ElementType::parse(std::string_view name) {
  if (!has(names(), name)) {
    return std::nullopt;
  }
  if (name == "bf16") {
    return ElementType{Kind::brain_float, 2};
  }
  const Kind integer = name[0] == 'i' ? Kind::signed_integer : Kind::unsigned_integer;
  return ElementType{name[0] == 'f' ? Kind::real : integer, number_or_zero(name.substr(1)) / 8};
}

std::string ElementType::name() const {
  return Strings{"i", "u", "f", "bf"}[static_cast<std::size_t>(kind)] + std::to_string(size * 8);
}

bool ElementType::holds(long double value) const {
  constexpr long double largest_f16 = 65504;
  if (!is_integer()) {
    const long double largest =
        size == 8 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
    return !std::isfinite(value) ||
           std::abs(value) <= (kind == Kind::real && size == 2 ? largest_f16 : largest);
  }
  const bool is_signed = kind == Kind::signed_integer;
  const long double end = std::ldexp(1.0L, static_cast<int>(size * 8) - (is_signed ? 1 : 0));
  return value == std::trunc(value) && value < end && value >= (is_signed ? -end : 0);
}

template <class Number>
void ElementType::decode(const char* bytes, std::span<Number> values) const {
  visit_storage(*this, [bytes, values](auto stored) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&stored, bytes + i * sizeof stored, sizeof stored);
      values[i] = static_cast<Number>(stored);
    }
  });
}

template <class Number>
void ElementType::encode(std::span<const Number> values, char* bytes) const {
  visit_storage(*this, [bytes, values](auto stored) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      stored = static_cast<decltype(stored)>(values[i]);
      std::memcpy(bytes + i * sizeof stored, &stored, sizeof stored);
    }
  });
}

template void ElementType::decode(const char*, std::span<double>) const;
template void ElementType::decode(const char*, std::span<long double>) const;
template void ElementType::encode(std::span<const double>, char*) const;
template void ElementType::encode(std::span<const long double>, char*) const;

}  // namespace cudaci
