#include "base/os/change_watch.hpp"

#include "unit/support.hpp"

namespace cudaci {
namespace {

/// A project whose top and `listed` are watched from the moment that it is made.
class WatchedProject {
 public:
  WatchedProject() : m_watch(fill_and_list(m_folder.path()), {m_folder.path() / "new"}) {}

  fs::path operator/(const char* name) const { return m_folder.path() / name; }
  bool changed(const char* name) { return m_watch.saw_change({*this / name}); }

 private:
  static Strings fill_and_list(const fs::path& top) {
    for (const char* name : {"a.h", "old/a.h", "old/in/a.h", "new/a.h", "listed/a.h"}) {
      replace_file(top / name, "");
    }
    make_symlink("old/a.h", top / "link.h");
    make_symlink("loop.h", top / "loop.h");
    fs::create_hard_link(top / "new/a.h", top / "shared.h");
    return {top, top / "listed", top / "absent"};
  }

  TemporaryFolder m_folder;
  ChangeWatch m_watch;
};

}  // namespace

TEST_CASE("a build's own output is no change to its headers") {
  WatchedProject project;
  for (const char* output : {"a.o", "listed/a.o", "old/a.o"}) {
    write_file(project / output, "");
  }
  fs::create_hard_link(project / "new/a.h", project / "another.h");
  for (const char* name : {"a.h", "b.h", "none/b.h", "old", "old/", "old/..", "old/a.h", "link.h",
                           "loop.h", "new/a.h", "new/b.h", "listed/b.h"}) {
    CAPTURE(name);
    CHECK(!project.changed(name));
  }
}

TEST_CASE("a removed file is a change, wherever it was") {
  WatchedProject project;
  for (const char* name : {"a.h", "old/a.h", "old/in"}) {
    remove_tree(project / name);
  }
  for (const char* name : {"a.h", "old/a.h", "old/in/a.h", "link.h"}) {
    CAPTURE(name);
    CHECK(project.changed(name));
  }
  CHECK(!project.changed("new/a.h"));
}

TEST_CASE("what is moved into place is a change, however old it is") {
  WatchedProject project;
  fs::rename(project / "old", project / "older");
  fs::rename(project / "new", project / "old");
  fs::rename(project / "shared.h", project / "a.h");
  CHECK(project.changed("old"));
  CHECK(project.changed("a.h"));
  CHECK(!project.changed("listed/a.h"));
}

TEST_CASE("a change that is undone is a change") {
  WatchedProject project;
  for (const char* name : {"b.h", "old/b.h"}) {
    write_file(project / name, "");
    remove_tree(project / name);
    CHECK(project.changed(name));
  }
  fs::rename(project / "listed", project / "away");
  fs::rename(project / "away", project / "listed");
  CHECK(project.changed("listed/a.h"));
  const auto written = fs::last_write_time(project / "shared.h");
  write_file(project / "shared.h", "int x;");
  fs::last_write_time(project / "shared.h", written);
  CHECK(project.changed("shared.h"));
}

TEST_CASE("a folder that is replaced and then written into is a change, watched or not") {
  WatchedProject project;
  fs::rename(project / "old/in", project / "old/out");
  fs::rename(project / "listed", project / "old/in");
  write_file(project / "old/in/a.o", "");
  CHECK(project.changed("old/in/a.h"));
}

}  // namespace cudaci
