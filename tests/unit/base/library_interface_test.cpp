#include "base/elf/library_interface.hpp"

#include "base/elf/stub_writer.hpp"
#include "base/os/stub_code.hpp"
#include "packages/wheel_outline.hpp"
#include "unit/support.hpp"

namespace cudaci {

TEST_CASE("a stub reads back as the interface that it was written from, also through a pin") {
  using Place = LibraryInterface::Symbol::Place;
  Random random;
  for (int round = 0; round < 50; ++round) {
    LibraryInterface library{
        "liba.so.1", {"libc.so.6"}, {"$ORIGIN"}, round % 2 == 0 ? Strings{"A", "B"} : Strings()};
    for (unsigned i = 0, count = 1 + static_cast<unsigned>(random.below(40)); i < count; ++i) {
      auto& symbol = library.symbols.emplace_back(
          LibraryInterface::Symbol{"s" + std::to_string(i), static_cast<Place>(random.below(6))});
      if (symbol.place > Place::code && symbol.place < Place::absolute) {
        symbol.size = random.below(5000);
        symbol.alignment = 1U << (random.below(13));
      }
      if (symbol.place == Place::undefined && random.below(2) == 0) {
        symbol.version = "GLIBC_2." + std::to_string(random.below(3));
        symbol.library = "libc.so.6";
      } else if (symbol.place != Place::undefined && !library.versions.empty()) {
        symbol.version = library.versions[random.below(2)];
        symbol.is_default = random.below(4) != 0;
      }
    }
    std::string stub = write_stub(library, code_that_returns(0));
    CHECK(LibraryInterface::of_library(stub) == library);
    const WheelOutline outline{{{1, 2, "hash"}}, {{"bin/a", 0755}}, {{"lib/liba.so.1", library}}};
    CHECK(WheelOutline::from_pin(outline.pin()) == outline);
    for (int i = 0; i < 20; ++i) {
      stub[i % 2 == 0 ? random.below(2000) : stub.size() - 1 - (random.below(800))] =
          static_cast<char>(random.below(256));
      CHECK_NOTHROW(LibraryInterface::of_library(stub));
    }
  }
}

}  // namespace cudaci
