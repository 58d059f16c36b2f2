#include "toolchain/requirements.hpp"

#include "base/os/log.hpp"
#include "base/os/memo.hpp"
#include "base/os/system.hpp"
#include "toolchain/inspection.hpp"

namespace cudaci {
namespace {

using Capabilities = std::vector<unsigned>;

/// Keeps numbers that are slow to find.
Capabilities remembered(const Store& store, const Strings& question,
                        const std::function<Capabilities()>& find) {
  const Memo memo(store.memos() / "capabilities", question);
  Strings words = memo.read();
  if (words.empty()) {
    for (const unsigned number : find()) {
      words.push_back(std::to_string(number));
    }
    memo.write(words);
  }
  Capabilities numbers;
  for (const auto& word : words) {
    numbers.push_back(static_cast<unsigned>(number_or_zero(word)));
  }
  return numbers;
}

Capabilities present_capabilities(const GpuProbe& gpus, const Environment& environment,
                                  const Store& store) {
  if (!gpus.may_have_driver()) {
    return {};
  }
  const auto ask = [&] { return gpus.listed().capabilities(); };
  if (!is_present("/proc/driver/nvidia")) {
    return ask();
  }
  // Starting a real driver takes far longer than all the rest of a warm set-up.

  return remembered(store,
                    {boot_id(), environment.get("CUDA_VISIBLE_DEVICES"),
                     environment.get("NVIDIA_VISIBLE_DEVICES"), environment.get("LD_LIBRARY_PATH")},
                    ask);
}

Architectures default_architectures(const Capabilities& present, const Capabilities& supported) {
  Architectures chosen;
  for (const auto& candidates : {present, Capabilities{80, 90, 100, 120}}) {
    if (!chosen.empty()) {
      break;
    }
    for (const unsigned number : candidates) {
      if (has(supported, number)) {
        chosen.push_back({{number}});
      }
    }
    if (!chosen.empty() && candidates != present) {
      chosen.back().form = Architecture::Form::with_ptx;
    }
  }
  return chosen.empty() ? major_architectures(supported) : chosen;
}

bool has_suffix(const GpuTarget& target, const Version& cuda_version) {
  if (target.suffix == 'f') {
    return target.number >= 100 && cuda_version >= Version{12, 9};
  }
  return target.suffix == 0 || target.number >= 90;
}

HostCompiler require_host_compiler(const HostCompilers& compilers, const Environment& environment,
                                   const Toolkit& toolkit) {
  const auto limits = CompilerLimits::read(text_of(toolkit.root / "include/crt/host_config.h"),
                                           toolkit.cuda_version);
  Strings refused;
  if (auto compiler = compilers.choose(limits, refused)) {
    return *compiler;
  }
  // Whoever passes this flag to nvcc knows the limit.
  const std::string flags =
      environment.get("NVCC_PREPEND_FLAGS") + environment.get("NVCC_APPEND_FLAGS");
  constexpr std::uint64_t any = 1000;
  if (auto compiler = contains(flags, "-allow-unsupported-compiler")
                          ? compilers.choose({any, any}, refused)
                          : std::nullopt) {
    return *compiler;
  }
  throw unavailable(
      fmt::format("CUDA {} needs {}, but {}", toolkit.cuda_version.text(), limits.describe(),
                  refused.empty() ? "there is no C++ compiler on PATH"
                                  : "found only " + join(refused, ", ")),
      fmt::format("install g++-{} or older and, if it is not on PATH, name it with "
                  "host-compiler; or choose another cuda-version",
                  limits.gcc));
}

void fit_architectures_to_torch(const ToolchainRequest& request, Toolchain& toolchain) {
  toolchain.torch_architectures =
      architectures_for_torch(toolchain.architectures_or_default,
                              request.builds_with_torch ? request.python.inspect().folders()
                                                        : request.python.likely_package_folders());
  if (!request.builds_with_torch || toolchain.architectures.empty() ||
      toolchain.torch_architectures == toolchain.architectures) {
    return;
  }
  const std::string asked = join(architecture_texts(toolchain.architectures), ", ");
  if (toolchain.torch_architectures.empty()) {
    throw usage_error("this PyTorch cannot build for " + asked,
                      "choose another `arch`, or upgrade PyTorch");
  }
  log::warn("PyTorch does not accept all of {}, so it builds for {}", asked,
            join(architecture_texts(toolchain.torch_architectures), ", "));
  toolchain.architectures = toolchain.architectures_or_default = toolchain.torch_architectures;
}

/// Turns keywords into architectures, and refuses those that nvcc lacks.
Architectures expand_architectures(const ArchitectureChoices& choices,
                                   const Capabilities& supported, const Version& cuda_version,
                                   const GpuProbe& gpus) {
  using enum ArchitectureChoice::Keyword;
  Architectures architectures;
  for (const auto& [keyword, architecture] : choices) {
    if (keyword == none) {
      add_once(architectures, architecture);
    } else if (keyword == all_major) {
      append(architectures, major_architectures(supported));
    } else {
      if (keyword == native && gpus.listed().gpus.empty()) {
        throw unavailable("arch is native, but " + gpus.listed().problem,
                          "name the architectures, such as 80,90");
      }
      for (const unsigned number : keyword == all ? supported : gpus.listed().capabilities()) {
        add_once(architectures, {{number}, Architecture::Form::machine_code_only});
      }
      if (keyword == all && !supported.empty()) {
        architectures.back().form = Architecture::Form::with_ptx;
      }
    }
  }
  for (const auto& [target, form] : architectures) {
    if (has(supported, target.number) && has_suffix(target, cuda_version)) {
      continue;
    }
    Strings valid;
    for (const unsigned number : supported) {
      valid.push_back(std::to_string(number));
    }
    throw usage_error(
        fmt::format("the nvcc of CUDA {} has no architecture {}", cuda_version.text(),
                    target.text()),
        fmt::format(
            "it has {}; the suffix a goes with 90 and later, f with 100 and later from CUDA 12.9",
            join(valid, ", ")));
  }
  return architectures;
}

}  // namespace

Toolchain complete_toolchain(const Toolkit& toolkit, const ToolchainRequest& request,
                             const HostCompilers& compilers, const GpuProbe& gpus,
                             const Store& store, bool will_compile) {
  Toolchain toolchain{toolkit};
  const Capabilities supported = remembered(store, {toolkit.identity}, [&] {
    return supported_capabilities(toolkit.root, request.environment);
  });
  toolchain.architectures =
      expand_architectures(request.arch, supported, toolkit.cuda_version, gpus);
  toolchain.architectures_or_default =
      toolchain.architectures.empty()
          ? default_architectures(present_capabilities(gpus, request.environment, store), supported)
          : toolchain.architectures;
  fit_architectures_to_torch(request, toolchain);
  try {
    toolchain.host_compiler = require_host_compiler(compilers, request.environment, toolkit);
  } catch (const Error& problem) {
    if (will_compile || compilers.is_one_named()) {
      throw;
    }
    log::warn("{}; {}", problem.what(), problem.hint());
  }
  return toolchain;
}

std::string objection_to(const Version& release, const HostCompilers& compilers,
                         const GpuProbe& gpus) {
  // A newer minor release would run as machine code, but the driver could not compile its PTX.
  if (const auto driver = gpus.may_have_driver() ? gpus.listed().driver : std::nullopt;
      driver && release.first(2) > *driver) {
    return "the driver supports CUDA up to " + driver->text();
  }
  Strings refused;
  const CompilerLimits limits = CompilerLimits::known_for(release);
  if (compilers.choose(limits, refused) || refused.empty()) {
    return {};
  }
  return fmt::format("CUDA {} takes {}, but there is only {}", release.text(), limits.describe(),
                     join(refused, ", "));
}

}  // namespace cudaci
