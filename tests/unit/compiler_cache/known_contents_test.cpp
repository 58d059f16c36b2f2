#include "compiler_cache/lookup/known_contents.hpp"

#include <ctime>

#include "base/os/fingerprint.hpp"
#include "unit/support.hpp"

namespace cudaci {
namespace {

struct Header {
  TemporaryFolder folder;
  fs::path path = folder.path() / "h.h";
  KnownContents known{folder.path()};
  std::time_t later = std::time(nullptr) + 60;

  std::string recalled() const { return known.recall(FileStatus::of(path).value_or(FileStatus())); }
};

}  // namespace

TEST_CASE("a file is remembered only once it is too old to change unseen") {
  const Header header;
  write_file(header.path, "one");
  CHECK(header.known.learn(header.path, std::time(nullptr)) == fingerprint("one"));
  CHECK(header.recalled().empty());
  CHECK(header.known.learn(header.path, header.later) == fingerprint("one"));
  CHECK(header.recalled() == fingerprint("one"));
}

TEST_CASE("a replaced file is not recalled, though its size and time are the same") {
  const Header header;
  write_file(header.path, "one");
  const auto modified = fs::last_write_time(header.path);
  header.known.learn(header.path, header.later);
  replace_file(header.path, "two");
  fs::last_write_time(header.path, modified);
  CHECK(header.recalled().empty());
}

TEST_CASE("the headers of a large compile do not push each other out") {
  const Header header;
  std::vector<FileStatus> statuses;
  for (int i = 0; i < 2000; ++i) {
    const fs::path path = header.folder.path() / std::to_string(i);
    write_file(path, "one");
    header.known.learn(path, header.later);
    statuses.push_back(FileStatus::of(path).value_or(FileStatus()));
  }
  const auto is_forgotten = [&](const FileStatus& status) {
    return header.known.recall(status).empty();
  };
  // A bucket overflows by chance, about once in 300 runs.
  CHECK(std::ranges::count_if(statuses, is_forgotten) < 5);
}

TEST_CASE("damage to any byte of a slot is noticed") {
  const Header header;
  write_file(header.path, "one");
  header.known.learn(header.path, header.later);
  const fs::path table = header.folder.path() / "known-contents";
  const std::string whole = read_file(table);
  const std::size_t last = whole.find_last_not_of('\0');
  for (std::size_t at = whole.find_first_not_of('\0'); at <= last; ++at) {
    std::string damaged = whole;
    damaged[at] = damaged[at] == '0' ? '1' : '0';
    write_file(table, damaged);
    CHECK(header.recalled().empty());
  }
  write_file(table, whole);
  CHECK(header.recalled() == fingerprint("one"));
}

TEST_CASE("contents are read without a table, and only from a regular file") {
  const Header header;
  write_file(header.path, "one");
  const KnownContents homeless(header.folder.path() / "no such folder");
  CHECK(homeless.learn(header.path, header.later) == fingerprint("one"));
  CHECK(homeless.learn(header.folder.path(), header.later).empty());
  CHECK(homeless.learn(header.folder.path() / "gone.h", header.later).empty());
}

}  // namespace cudaci
