#include "launcher/cmake_identification.hpp"

#include "launcher/cached_compile.hpp"

namespace cudaci {
namespace {

constexpr const char* k_identified_source = "CMakeCUDACompilerId.cu";
constexpr const char* k_identified_object = "tmp/CMakeCUDACompilerId.o";

/// The flags that the user or the project added to CMake's call; nothing for another call.
std::optional<Strings> added_flags(Strings arguments) {
  const Strings keep{"--keep", "--keep-dir", "tmp"};
  const Strings end{"-v", k_identified_source};
  if (arguments.size() < end.size() || !std::equal(end.rbegin(), end.rend(), arguments.rbegin())) {
    return std::nullopt;
  }
  arguments.resize(arguments.size() - end.size());
  const auto kept = std::ranges::search(arguments, keep);
  if (kept.empty()) {
    return std::nullopt;
  }
  arguments.erase(kept.begin(), kept.end());
  return arguments;
}

}  // namespace

std::optional<CapturedOutput> answer_cmake_identification(const CompilerCommand& command) {
  const auto flags = added_flags(command.arguments);
  if (!flags) {
    return std::nullopt;
  }
  const auto run_nvcc = [&](const Strings& arguments, const std::string& last) {
    Strings words{command.compiler};
    append(words, arguments);
    words.push_back(last);
    return capture({words, without_cache(command.environment)});
  };

  CompilerCommand compile{command.compiler, *flags, command.environment};
  append(compile.arguments, {"-c", k_identified_source, "-o", k_identified_object});
  CompileEvent uncounted;
  const auto compiled = compile_or_reuse(compile, compile.parse(), uncounted);
  if (!compiled || !compiled->status.ok()) {
    return std::nullopt;
  }
  const CapturedOutput linked = run_nvcc(*flags, k_identified_object);
  const CapturedOutput steps = run_nvcc(command.arguments, "--dryrun");
  if (!linked.status.ok() || !steps.status.ok()) {
    return std::nullopt;
  }
  return CapturedOutput{.out = steps.out + compiled->out + linked.out,
                        .err = steps.err + compiled->err + linked.err};
}

}  // namespace cudaci
