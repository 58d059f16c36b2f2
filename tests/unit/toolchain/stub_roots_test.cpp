#include "toolchain/stub_roots.hpp"

#include "base/elf/stub_writer.hpp"
#include "base/os/stub_code.hpp"
#include "model/link_only.hpp"
#include "unit/support.hpp"

namespace cudaci {

TEST_CASE("a stub of an earlier release gets today's code and keeps its interface") {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "libcublas.so.13";
  const LibraryInterface library{.soname = file.filename(), .symbols = {{.name = "cublasCreate"}}};
  write_file(file, write_stub(library, code_that_returns(1) + stub_message(file.filename())));

  const auto renewed = renewed_stub(file);
  REQUIRE(renewed);
  CHECK(contains(*renewed, code_that_stops(stub_message(file.filename()))));
  CHECK(LibraryInterface::of_library(*renewed) == library);

  write_file(file, *renewed);
  CHECK(!renewed_stub(file));
  write_file(file, write_stub(library, code_that_returns(1)));
  CHECK(!renewed_stub(file));
}

}  // namespace cudaci
