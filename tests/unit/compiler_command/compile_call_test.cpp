#include "compiler_command/compile_call.hpp"

#include "base/os/files.hpp"
#include "unit/support.hpp"

namespace cudaci {
namespace {

CompileCall call_of(bool is_nvcc, const std::string& line) {
  return parse_compile_call(is_nvcc ? CompilerKind::nvcc : CompilerKind::host, split(line, " "),
                            {});
}

}  // namespace

TEST_CASE("nvcc's long and short options name the same outputs") {
  for (const char* line : {"-c k.cu -o k.o -MD -MF k.d",
                           "--compile k.cu --output-file=k.o --generate-dependencies-with-compile "
                           "--dependency-output k.d"}) {
    const auto call = call_of(true, line);
    CHECK((call.output == "k.o" && call.depfile.file == "k.d" && call.sources == Strings{"k.cu"}));
  }
}

TEST_CASE("a call that reads or writes what the key cannot see is refused") {
  const TemporaryFolder folder;
  write_file(folder.path() / "k.cu", "");
  const std::string source = " " + (folder.path() / "k.cu").string() + " ";
  CHECK(call_of(true, "-c" + source + "-O3 -Xcompiler -fPIC").uncacheable.empty());
  CHECK(call_of(false, "-c -x c++" + source).uncacheable.empty());
  for (const char* flags :
       {"--keep", "-v", "-Xcompiler=-v", "other.cu", "--an-option-of-the-future",
        "-optf no-such-file", "-Xcompiler -fprofile-use", "-Xcompiler -MF,x.d", "--time t.csv"}) {
    CAPTURE(flags);
    CHECK(!call_of(true, "-c" + source + flags).uncacheable.empty());
  }
  for (const char* flags :
       {"--coverage", "-fplugin=p.so", "-gsplit-dwarf", "-save-temps", "-specs=s", "-Bfolder"}) {
    CAPTURE(flags);
    CHECK(!call_of(false, "-c -x c++" + source + flags).uncacheable.empty());
  }
  for (const char* line : {"--version", "a.o b.o -o app", "-E k.cu"}) {
    CHECK(call_of(true, line).compiles_nothing);
  }
}

}  // namespace cudaci
