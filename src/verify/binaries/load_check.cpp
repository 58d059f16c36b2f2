#include "base/os/elf.hpp"
#include "base/os/parallel.hpp"
#include "base/os/process.hpp"
#include "compiler/kernel_name.hpp"
#include "verify/binaries/checks.hpp"

namespace cudaci {
namespace {

struct LoaderReport {
  Strings missing_libraries;
  Strings missing_symbols;
  Strings other_problems;
};

/// What `ldd -r` does.
LoaderReport ask_loader(const fs::path& loader, const fs::path& binary,
                        const Environment& environment) {
  const CapturedOutput output = capture(
      {{loader, binary},
       environment.with(
           {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_WARN", "yes"}, {"LD_BIND_NOW", "yes"}})});
  LoaderReport report;
  for_each_line(output.out + output.err, [&](std::string_view line) {
    if (line.ends_with("=> not found")) {
      add_once(report.missing_libraries, std::string(before_any(trim(line), " ")));
    } else if (line.starts_with("undefined symbol: ")) {
      if (line.ends_with("(" + binary.string() + ")")) {
        report.missing_symbols.emplace_back(before_any(after(line, ": "), ",\t"));
      }
    } else if (contains(line, "' not found (required by") ||
               contains(line, "error while loading")) {
      add_once(report.other_problems, std::string(after(line, ": ")));
    }
  });
  return report;
}

bool is_cuda_symbol(std::string_view symbol) {
  return starts_with_any(symbol, {"cuda", "__cuda", "cublas", "cudnn", "cufft", "curand",
                                  "cusolver", "cusparse", "nccl", "nvrtc"});
}

class Judge {
 public:
  Judge(const Paths& binaries, const std::function<Paths()>& python_folders)
      : m_binaries(binaries), m_python_folders(python_folders) {}

  Strings problems(const fs::path& binary, const LoaderReport& report) {
    const bool is_python_module = file_contains(binary, "PyInit_");
    const bool is_library = ElfFile::of(binary).interpreter.empty();
    Strings found = report.other_problems;
    for (const auto& library : report.missing_libraries) {
      if (!is_driver_library(library) && !(is_library && is_loaded_by_python(library))) {
        found.push_back(library + " is not found");
      }
    }
    // Where a library is missing, so are its symbols. Importing is the real test of a module.
    for (const auto& symbol : report.missing_libraries.empty() && !is_python_module
                                  ? report.missing_symbols
                                  : Strings()) {
      if (!is_library || is_cuda_symbol(symbol) || !may_come_from_host(symbol, binary)) {
        found.push_back("the symbol " + KernelName::of(symbol).name + " is undefined");
      }
    }
    return found;
  }

 private:
  bool is_loaded_by_python(const std::string& library) {
    if (!m_python_libraries) {
      m_python_libraries.emplace();
      for (const auto& folder : m_python_folders()) {
        for (const auto& path : list_tree(folder)) {
          if (contains(path.filename().native(), ".so")) {
            m_python_libraries->insert(path.filename());
          }
        }
      }
    }
    return m_python_libraries->contains(library);
  }

  /// A plug-in takes symbols from the program that loads it.
  bool may_come_from_host(const std::string& symbol, const fs::path& plugin) const {
    return starts_with_any(symbol, {"Py", "_Py"}) ||
           std::ranges::any_of(m_binaries, [&](const fs::path& other) {
             return other != plugin && file_contains(other, symbol);
           });
  }

  const Paths& m_binaries;
  const std::function<Paths()>& m_python_folders;
  std::optional<std::set<std::string>> m_python_libraries;
};

}  // namespace

bool is_driver_library(std::string_view text) {
  return contains(text, "libcuda.so.1") || contains(text, "libnvidia-ml.so.1");
}

std::optional<Check> check_loading(const Paths& binaries, const Environment& environment,
                                   const std::function<Paths()>& python_folders) {
  const ElfFile own = ElfFile::of(own_executable());
  Paths dynamic;
  std::ranges::copy_if(binaries, std::back_inserter(dynamic), [&](const fs::path& path) {
    const auto elf = ElfFile::read(path);
    return elf && elf->machine == own.machine && has(elf->sections, ".dynamic");
  });
  if (dynamic.empty()) {
    return std::nullopt;
  }
  std::vector<LoaderReport> reports(dynamic.size());
  parallel_for(dynamic.size(), usable_cores(), [&](std::size_t i) {
    reports[i] = ask_loader(own.interpreter, dynamic[i], environment);
  });

  Judge judge(dynamic, python_folders);
  Strings problems;
  for (std::size_t i = 0; i < dynamic.size(); ++i) {
    Strings found = judge.problems(dynamic[i], reports[i]);
    constexpr std::size_t most_shown = 5;
    found.resize(std::min(found.size(), most_shown));
    if (!found.empty()) {
      problems.push_back(
          fmt::format("{} will not load: {}", dynamic[i].filename().string(), join(found, ", ")));
    }
  }
  if (problems.empty()) {
    return Check{.name = "libraries",
                 .summary = fmt::format("the loader finds what {} {}", dynamic.size(),
                                        dynamic.size() == 1 ? "binary needs" : "binaries need")};
  }
  Check check =
      Check::failed("libraries", problems[0],
                    "link the library, add its component, or give the binary a run path to it");
  check.details.assign(problems.begin() + 1, problems.end());
  return check;
}

}  // namespace cudaci
