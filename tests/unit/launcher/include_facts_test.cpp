#include "launcher/include_facts.hpp"

#include "unit/fakes.hpp"

namespace cudaci {
namespace {

/// A compile of k.c with the include folders "first" and "second".
struct Compiled {
  TemporaryFolder project;
  TemporaryFolder memos;
  launcher::CompileCall call{.sources = {project.path() / "k.c"}};
  launcher::PathAliases aliases{call, project.path(), project.path(), {}};
  launcher::IncludeFacts facts;

  /// `read` are the headers that the compiler listed.
  Compiled(const Variables& files, const Strings& read) {
    for (const auto& [name, text] : files) {
      write(name, text);
    }
    Strings dependencies = call.sources;
    for (const auto& name : read) {
      dependencies.push_back(project.path() / name);
    }
    const Strings folders{project.path() / "first", project.path() / "second"};
    ChangeWatch watch(folders, {});
    facts = gather_include_facts(call, dependencies, folders, aliases, memos.path(), watch,
                                 [] { return std::nullopt; });
  }

  void write(const std::string& name, const std::string& text) const {
    replace_file(project.path() / name, text);
  }

  bool survives(const std::string& name) const {
    REQUIRE(facts.unprovable.empty());
    REQUIRE(still_hold(facts, aliases, memos.path()));
    write(name, "int changed;");
    return still_hold(facts, aliases, memos.path());
  }
};

}  // namespace

TEST_CASE("the facts of a compile break with each file that could change it, and with no other") {
  const Variables files{
      {"k.c", "#include \"a.h\"\n#include \"twin.h\"\n#if __has_include(<sub/maybe.h>)\n#endif\n"},
      {"first/unused.h", ""},
      {"second/a.h", "#pragma once\n"},
      {"second/twin.h", "#pragma once\n"}};
  for (const char* name : {"k.c", "second/a.h", "a.h", "first/a.h", "first/sub/maybe.h",
                           "second/twin.h", "first/a.h.gch", "k.c.gch"}) {
    CHECK_MESSAGE(!Compiled(files, {"second/a.h"}).survives(name), std::string(name));
  }
  for (const char* name : {"first/unused.h", "second/new.h", "other.c", "third/a.h"}) {
    CHECK_MESSAGE(Compiled(files, {"second/a.h"}).survives(name), std::string(name));
  }
}

TEST_CASE("a compile whose inputs cannot all be known says why") {
  const auto reason = [](const std::string& source) {
    return Compiled({{"k.c", source}}, {}).facts.unprovable;
  };
  CHECK(contains(reason("#embed \"data\""), "#embed"));
  CHECK(contains(reason("asm(\".inc\" \"bin \\\"data\\\"\");"), ".incbin"));
  CHECK(contains(reason("char* built = __DATE__;"), "time"));
  CHECK(contains(reason("#if __has_include(MADE(x))\n#endif"), "computed name"));
  CHECK(reason("int plain;").empty());
}

}  // namespace cudaci
