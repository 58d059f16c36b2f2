
#include "compiler_cache/lookup/fact_gatherer.hpp"

#include "compiler_cache/lookup/fact_checks.hpp"
#include "unit/fakes.hpp"

namespace cudaci {
namespace {

/// A compile of k.c with the include folders "first" and "second".
struct Compiled {
  TemporaryFolder project;
  TemporaryFolder memos;
  CompileCall call{.sources = {project.path() / "k.c"}};
  PathAliases aliases{call, project.path(), project.path(), {}};
  IncludeFacts facts;
  std::string preprocessed = "int text;";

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
                                 [&]() -> const std::string& { return preprocessed; });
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

  CHECK(reason("int plain;").empty());
}

TEST_CASE("a test for a header is found however the file is spelt") {
  const std::string test = "__has_include(\"opt.h\")\n#endif\n";
  for (const char* start :
       {"#if 1 /* a\n b */ && ", "#if 1 && \\ \n", "// a\r#if ", "/* a\n*/ # if ", "#if '\"' && ",
        "#define GLOB \"a/*\"\n#if ", "/* #x /*\n*/ #if ", "#i\\\r\nf ", "#if 1'0 /* ' \n */ && ",
        "\f#elif "}) {
    CHECK_MESSAGE(!Compiled({{"k.c", start + test}}, {}).survives("opt.h"), std::string(start));
  }
}

TEST_CASE("the preprocessor is asked wherever the scanner cannot be sure what is tested") {
  const auto asks = [](const std::string& source) {
    return !Compiled({{"k.c", source}}, {}).facts.preprocessed.empty();
  };
  const std::string wrapper = "#define MY_HAS_INCLUDE(x) __has_include(x)\n";
  for (const std::string& source :
       Strings{"#if __has_include(MADE(x))", "#define H \"a.h\"\n#if __has_include(H)",
               "#define HAVE __has_include(\"a.h\")", "#define HAS(x) __has_include(x)",
               "#define TEST __has_include", "#define MY_HAS_INCLUDE(x) __has_include(<x.h>)",
               "#if CALL(__has_include, <a.h>)", "#if JOIN(__has_, include)(<a.h>)",
               "%:if __has_include(<a.h>)",
               wrapper + "#define name other\n#if MY_HAS_INCLUDE(<name.h>)",
               wrapper + "#if CALL(MY_HAS_INCLUDE, <a.h>)"}) {
    CHECK_MESSAGE(asks(source), source);
  }
  for (const std::string& source :
       Strings{"#if defined(__has_include) && __has_include(<a.h>)", "#ifdef __has_include",
               "// __has_include(X)", "#define TRAIT(name) struct __has_##name {};",
               wrapper + "#if MY_HAS_INCLUDE(<a.h>) // MY_HAS_INCLUDE(X)"}) {
    CHECK_MESSAGE(!asks(source), source);
  }
}

}  // namespace cudaci
