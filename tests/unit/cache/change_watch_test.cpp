#include "cache/launcher/change_watch.hpp"

#include <thread>

#include "unit/support.hpp"
namespace cudaci {
namespace {

/// A project whose top is listed, watched from the moment that it is made.
class WatchedProject {
 public:
  WatchedProject() : m_watch(fill_and_list(m_folder.path())) {
    // File times advance in ticks of up to 10 ms.
    std::this_thread::sleep_for(std::chrono::milliseconds(15));
  }

  fs::path operator/(const char* name) const { return m_folder.path() / name; }
  bool changed(const char* name) const { return m_watch.saw_change({*this / name}); }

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
  launcher::ChangeWatch m_watch;
};

}  // namespace

TEST_CASE("a build's own output is no change to its headers") {
  const WatchedProject project;
  for (const char* output : {"a.o", "listed/a.o", "old/a.o", "old/in/a.o"}) {
    write_file(project / output, "");
  }
  fs::create_hard_link(project / "new/a.h", project / "another.h");
  for (const char* name : {"a.h", "b.h", "none/b.h", "old", "old/", "old/..", "old/in", "old/a.h",
                           "link.h", "loop.h", "new/a.h", "new/b.h", "listed/b.h"}) {
    CAPTURE(name);
    CHECK(!project.changed(name));
  }
}

TEST_CASE("a removed file is a change, wherever it was") {
  const WatchedProject project;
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
  const WatchedProject project;
  fs::rename(project / "old", project / "older");
  fs::rename(project / "new", project / "old");
  fs::rename(project / "shared.h", project / "a.h");
  CHECK(project.changed("old"));
  CHECK(project.changed("a.h"));
  CHECK(!project.changed("listed/a.h"));
}

TEST_CASE("an include folder that comes or goes is a change to every compile") {
  const WatchedProject gains;
  fs::rename(gains / "new", gains / "absent");
  CHECK(gains.changed("a.h"));
  const WatchedProject loses;
  remove_tree(loses / "listed");
  CHECK(loses.changed("a.h"));
}

}  // namespace cudaci
