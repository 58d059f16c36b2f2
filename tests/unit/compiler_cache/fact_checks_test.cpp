#include "compiler_cache/lookup/fact_checks.hpp"

#include "unit/support.hpp"

namespace cudaci {
namespace {

PathAliases aliases_for(const fs::path& project, const fs::path& toolkit) {
  return {CompileCall{.sources = {"k.cu"}}, project, project, toolkit};
}

}  // namespace

TEST_CASE("absent files are checked as one look at each would check them") {
  Random random;
  const Strings folders{"few", "many", "many/deeper", "missing"};
  const Strings stems{"a", "A", "\xC3\xA9", "long name"};
  const auto any_path = [&] {
    const std::string& folder = folders[random.below(16) == 0 ? 0 : 1 + random.below(3)];
    return folder + "/" + random.pick(stems) + std::to_string(random.below(100)) + ".h";
  };
  int held = 0;
  for (int round = 0; round < 200; ++round) {
    const TemporaryFolder project;
    make_folders(project.path() / "few");
    make_folders(project.path() / "many/deeper");
    for (int i = 0; i < 12; ++i) {
      const std::string name = any_path();
      if (name.starts_with("missing") || is_link(project.path() / name) ||
          is_present(project.path() / name)) {
        continue;
      }
      if (i % 3 == 0) {
        make_symlink("nowhere", project.path() / name);
      } else {
        write_file(project.path() / name, "");
      }
    }
    IncludeFacts facts;
    bool expected = true;
    for (int i = 0; i < 90; ++i) {
      const std::string name = any_path();
      facts.absent.emplace_back("project/" + name);
      expected = expected && !is_present(project.path() / name);
    }
    seal(facts, aliases_for(project.path(), {}), project.path());
    CHECK(still_hold(facts, aliases_for(project.path(), {}), project.path()) == expected);
    held += expected ? 1 : 0;
  }
  CHECK((held > 20 && held < 180));
}

TEST_CASE("headers count by their contents, wherever the toolkit is") {
  const TemporaryFolder folder;
  const fs::path& top = folder.path();
  for (const char* toolkit : {"one", "two"}) {
    replace_file(top / toolkit / "a.h", "a");
    replace_file(top / toolkit / "b.h", "b");
  }
  IncludeFacts facts{.read = {AliasedPath("cuda/a.h"), AliasedPath("cuda/b.h")}};
  seal(facts, aliases_for(top / "project", top / "one"), top);

  const auto holds = [&] {
    return still_hold(facts, aliases_for(top / "project", top / "two"), top);
  };
  CHECK(holds());
  write_file(top / "two/a.h", "b");
  write_file(top / "two/b.h", "a");
  CHECK(!holds());
  remove_tree(top / "two");
  CHECK(!holds());
}

}  // namespace cudaci
