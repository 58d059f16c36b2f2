#include "base/formats/npy.hpp"
#include "unit/support.hpp"

namespace cudaci {
namespace {

ElementType type_named(std::string_view name) {
  return ElementType::parse(name).value_or(ElementType());
}

double rounded(const char* name, double value) {
  std::string bytes(8, '\0');
  type_named(name).encode<double>({&value, 1}, bytes.data());
  type_named(name).decode<double>(bytes.data(), {&value, 1});
  return value;
}

}  // namespace

TEST_CASE("every 16-bit float survives the way through double") {
  for (const char* name : {"f16", "bf16"}) {
    for (unsigned bits = 0; bits < 65536; ++bits) {
      const std::string bytes{static_cast<char>(bits % 256), static_cast<char>(bits / 256)};
      std::string again(2, '\0');
      double value = 0;
      type_named(name).decode<double>(bytes.data(), {&value, 1});
      type_named(name).encode<double>({&value, 1}, again.data());
      REQUIRE((again == bytes || std::isnan(value)));
    }
  }
}

TEST_CASE("16-bit floats round to the nearest, ties to even") {
  CHECK(rounded("f16", 2049) == 2048);
  CHECK(rounded("f16", 2051) == 2052);
  CHECK(rounded("f16", 65519) == 65504);
  CHECK(std::isinf(rounded("f16", 65520)));
  CHECK(rounded("f16", 4e-8) == 0x1p-24);
  CHECK(rounded("bf16", 3.14159) == 3.140625);
  CHECK(std::isnan(rounded("bf16", NAN)));
}

TEST_CASE("integer types know their range") {
  CHECK(type_named("i8").holds(-128));
  CHECK(!type_named("i8").holds(128));
  CHECK(type_named("u64").holds(18446744073709551615.0L));
  CHECK(!type_named("u32").holds(-1));
  CHECK(!type_named("i32").holds(0.5));
}

TEST_CASE("a .npy header reads back, and what cannot be read right is refused") {
  for (const Shape& shape : {Shape{}, Shape{5}, Shape{2, 3, 4}}) {
    const std::string bytes = NpyHeader{type_named("u16"), shape}.bytes();
    const NpyHeader header = NpyHeader::parse(bytes);
    CHECK((header.shape == shape && header.type == type_named("u16") &&
           header.offset == bytes.size() && bytes.size() % 64 == 0));
  }
  const std::string good = NpyHeader{type_named("f32"), {2, 3}}.bytes();
  for (const auto& bad :
       {replace_all(good, "<f4", ">f4"), replace_all(good, "<f4", "<c8"),
        replace_all(good, "False", "True "), replace_all(good, "(2", "(x"), good.substr(0, 40)}) {
    CHECK_THROWS_AS(NpyHeader::parse(bad), DamagedData);
  }
}

}  // namespace cudaci
