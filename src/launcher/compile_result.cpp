#include "compiler/depfile.hpp"
#include "compiler/fat_binary.hpp"
#include "launcher/path_aliases.hpp"
#include "launcher/through_ccache.hpp"

namespace cudaci::launcher {
namespace {

bool may_be_cuda_header(const fs::path& header) {
  return starts_with_any(header.filename().native(), {"cu", "nv", "nccl", "npp"});
}

}  // namespace

void describe_result(CompileEvent& event, const Invocation& invocation, const CompileCall& call,
                     const ProcessStatus& status, const Strings& dependencies) {
  const Environment& environment = invocation.environment;
  if (!environment.has(k_compile_log_variable)) {
    return;
  }
  const fs::path folder = fs::current_path();
  event.output = absolute_from(folder, call.output);
  event.compiler = invocation.compiler;
  event.source = real_path(folder / call.sources[0]);
  event.failed = !status.ok();
  // Clang compiles CUDA too, and never through the cache.
  const bool may_hold_device_code =
      call.is_nvcc || event.outcome >= CompileEvent::Outcome::uncacheable;
  event.device_code =
      status.ok() && may_hold_device_code ? device_code_fingerprints(call.output) : Strings();
  const PathAliases aliases(call, folder, environment.get(k_project_variable),
                            environment.get(k_toolkit_variable));
  for (const auto& path : dependencies) {
    const std::string name = aliases.shorten(path);
    if (name.starts_with('/') && may_be_cuda_header(path)) {
      event.outside_headers.push_back(path);
    }
    if (!PathAliases::is_installed(name)) {
      event.inputs.push_back(folder / path);
    }
  }
}

std::vector<CompileEvent> describe_uncached_results(CompileEvent event,
                                                    const Invocation& invocation,
                                                    const CompileCall& call,
                                                    const ProcessStatus& status) {
  const Strings dependencies =
      call.depfile.wanted ? parse_depfile(text_of(call.depfile.file)) : Strings();
  Strings sources = call.sources;
  if (std::ranges::any_of(sources, is_source)) {
    std::erase_if(sources, std::not_fn(is_source));
  }
  std::vector<CompileEvent> events;
  for (const auto& source : sources) {
    CompileCall part = call;
    part.sources = {source};
    if (sources.size() > 1 && !call.output_extension.empty()) {
      part.output = fs::path(source).stem().string() + call.output_extension;
    }
    describe_result(events.emplace_back(event), invocation, part, status, dependencies);
    event.outcome = CompileEvent::Outcome::uncounted;
  }
  return events;
}

}  // namespace cudaci::launcher
