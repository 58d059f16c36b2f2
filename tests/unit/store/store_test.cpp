#include "store/store.hpp"

#include "base/archive/zip.hpp"
#include "base/os/parallel.hpp"
#include "store/upkeep.hpp"
#include "unit/fakes.hpp"

namespace cudaci {
namespace {

struct TestStore {
  TemporaryFolder folder;
  Store store{folder.path()};
  std::atomic<int> fills = 0;

  fs::path make(const std::string& entry) {
    return store.ensure(entry, [&](const fs::path& staging) {
      ++fills;
      write_file(staging / "file", "text");
      return TreeListing{{"file", 4, update_crc32(0, "text")}};
    });
  }
};

}  // namespace

TEST_CASE("an entry is made once, however many want it") {
  TestStore test;
  parallel_for(8, 8, [&](std::size_t /*worker*/) {
    CHECK(read_file(test.make("packages/a") / "file") == "text");
  });
  CHECK(test.fills == 1);
  CHECK(test.store.entries() == Strings{"packages/a"});
}

TEST_CASE("an entry whose making fails leaves nothing") {
  const TestStore test;
  const auto fail = [](const fs::path& staging) -> TreeListing {
    write_file(staging / "half", "");
    throw failure("no");
  };
  CHECK(refusal([&] { test.store.ensure("packages/a", fail); }) == "no | ");
  CHECK(!test.store.has("packages/a"));
  CHECK(list_tree(test.folder.path() / "v1/staging").empty());
}

TEST_CASE("pruning spares what is held, and what the store did not make") {
  TestStore test;
  test.make("packages/held");
  test.make("packages/free");
  replace_file(test.store.path_of("packages/mine") / "file", "");
  const Store other_run(test.folder.path());
  other_run.hold("packages/held");
  const PruneResult result = prune_store(test.store, 0);
  CHECK(result.removed == Strings{"packages/free"});
  CHECK(result.in_use == Strings{"packages/held"});
  CHECK(is_file(test.store.path_of("packages/mine") / "file"));
}

TEST_CASE("damage to an entry is named") {
  TestStore test;
  const fs::path file = test.make("packages/a") / "file";
  CHECK(find_damage(test.store, "packages/a").empty());
  write_file(file, "tent");
  CHECK(find_damage(test.store, "packages/a") == "file has other contents");
  write_file(file, "");
  CHECK(find_damage(test.store, "packages/a") == "file has another size");
  remove_tree(file);
  CHECK(find_damage(test.store, "packages/a") == "file is missing");
}

TEST_CASE("a store is refused where PATH or nvcc could not name it") {
  for (const char* path : {"/a:b", "/a;b", "/a$b", "/a'b"}) {
    CHECK(contains(refusal([&] { Store{path}; }), "cannot carry"));
  }
}

}  // namespace cudaci
