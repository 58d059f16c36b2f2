#include "verify/sanitizer/sanitizer_log.hpp"

#include "device_code/kernel_name.hpp"
#include "unit/support.hpp"
#include "verify/scheduler/output_watch.hpp"

namespace cudaci {
namespace {

SanitizerLog log_of(const std::string& text) {
  return SanitizerLog::parse("========= " + replace_all(text, "\n", "\n========= "));
}

}  // namespace

TEST_CASE("one fault in many threads is one finding, in the new and the old format") {
  for (const std::string place :
       {"add(float *, int)+0x70 in /src/k.cu:12", "0x70 in /src/k.cu:12:add(float *, int)"}) {
    const std::string record =
        "Invalid __global__ write of size 4 bytes\n    at " + place +
        "\n    by thread (1,0,0) in block (0,0,0)\n        Host Frame: main [0x1] in app\n\n";
    const SanitizerLog log =
        log_of(join({"COMPUTE-SANITIZER\n", record, record,
                     "Error: process didn't terminate successfully\nERROR SUMMARY: 1,002 errors"},
                    ""));
    REQUIRE(log.findings.size() == 1);
    const DevicePlace& read = log.findings[0].places.at(0);
    CHECK((read.file == "/src/k.cu" && read.line == 12 && read.function == "add(float *, int)" &&
           log.findings[0].count == 2));
    CHECK((log.reported == 1002 && log.tool_error.empty()));
  }
}

TEST_CASE("a race is a finding even as a warning, and the tool's own errors are not findings") {
  const SanitizerLog race = log_of(
      "Warning: Race reported between Write access at k()+0x10\n    and Read access at k()+0x20 [4 "
      "hazards]\n\nRACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)");
  CHECK((race.findings.size() == 1 && race.findings[0].places.at(1).function == "k()" &&
         race.reported == 1));
  const SanitizerLog refused = log_of("Error: Device not supported.\nERROR SUMMARY: 1 error");
  CHECK((refused.findings.empty() && !refused.tool_error.empty()));
  CHECK(!SanitizerLog::parse("ERROR SUMMARY: 0 errors\n").reported);
}

TEST_CASE("any line that is not understood prevents a pass, wherever it stands") {
  const Strings clean{"========= COMPUTE-SANITIZER",
                      "========= LEAK SUMMARY: 0 bytes leaked in 0 allocations",
                      "=========", "========= ERROR SUMMARY: 0 errors"};
  CHECK(SanitizerLog::parse(join(clean, "\n")).tool_error.empty());
  for (const std::string odd : {"========= Warning: results might be off", "a line with no prefix",
                                "========= ERROR SUMMARY: 3 errors were skipped (overflow).",
                                "========= Error: couldn't find exit code."}) {
    for (std::size_t place = 0; place <= clean.size(); ++place) {
      Strings lines = clean;
      lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(place), odd);
      CHECK(SanitizerLog::parse(join(lines, "\n")).tool_error ==
            replace_all(odd, "========= ", ""));
    }
  }
}

TEST_CASE("a record with a place in device code is a finding, whatever its headline") {
  const SanitizerLog log = log_of(
      "A fault of next year\n    at helper+0x30\n    Device Frame: k()+0x10 in /src/k.cu:7\n\n"
      "Deadlock detected in a wait called by threads starting at (0,0,0) in block (0,0,0), (active "
      "mask: 0x1), barrier address: 0x0 at k()+0x20 in /src/k.cu:9");
  REQUIRE(log.findings.size() == 2);
  CHECK(log.findings[0].identity() == "A fault of next year|helper|k.cu:7");
  CHECK(log.findings[1].identity() == "Deadlock detected in a wait|k.cu:9");
}

TEST_CASE("a kernel's name is taken apart at the right brackets") {
  const KernelName name = KernelName::of("_ZN2ns2smI6__halfLi3EEEvPT_PKfmf");
  CHECK(name.name == "ns::sm<__half, 3>");
  CHECK(name.parameters == Strings{"__half*", "float const*", "unsigned long", "float"});
  CHECK(KernelName::of("_ZN12_GLOBAL__N_11kESt4pairIiiE").signature() ==
        "(anonymous namespace)::k(std::pair<int, int>)");
  CHECK(KernelName::of("_Z1kv").parameters == Strings{});
  CHECK(!KernelName::of("f").parameters);
}

TEST_CASE("an expression is found anywhere in a long output, of which only the end is kept") {
  OutputWatch watch({"needle", "^x", "^needle", "end\\.$", "absent"});
  const std::string block(65536, 'x');
  for (int i = 0; i < 100; ++i) {
    watch.feed(i == 31 ? block.substr(3) + "nee" : (i == 32 ? "dle" : block));
  }
  watch.feed("end.");
  CHECK(watch.finish().size() < 9000);
  CHECK(watch.matched() == Strings{"^x", "needle", "end\\.$"});
}

}  // namespace cudaci
