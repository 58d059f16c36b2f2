#include "toolchain/requirements.hpp"

#include <fmt/format.h>

#include "plan/python_project.hpp"
#include "toolchain/inspection.hpp"
#include "toolchain/pytorch.hpp"
#include "util/fingerprint.hpp"
#include "util/log.hpp"
namespace cudaci {
namespace {

using Capabilities = std::vector<unsigned>;

/// Keeps numbers that are slow to find in a note under `key`.
Capabilities remembered(const Store& store, const Strings& key,
                        const std::function<Capabilities()>& find) {
  const fs::path note = store.notes() / "capabilities" / short_fingerprint(key);
  Capabilities numbers;
  for (const auto& word : split(read_file_if_present(note).value_or(""), " ")) {
    numbers.push_back(static_cast<unsigned>(parse_number(word).value_or(0)));
  }
  if (!numbers.empty() && !has(numbers, 0U)) {
    return numbers;
  }
  numbers = find();
  std::string text;
  for (const unsigned number : numbers) {
    text += std::to_string(number) + " ";
  }
  try {
    replace_file(note, text);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a read-only store is only slower
  }
  return numbers;
}

Capabilities present_capabilities(const Machine& machine, const Store& store) {
  if (!may_have_driver()) {
    return {};
  }
  const auto ask = [&] { return machine.gpus().capabilities(); };
  if (!is_present("/proc/driver/nvidia")) {
    return ask();
  }
  // Starting a real driver takes far longer than all the rest of a warm set-up.
  const Environment& environment = machine.environment();
  return remembered(store,
                    {read_file_start("/proc/sys/kernel/random/boot_id", 64),
                     environment.get("CUDA_VISIBLE_DEVICES"),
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

bool has_suffix(const GpuTarget& target, const std::string& cuda_version) {
  if (target.suffix == 'f') {
    return target.number >= 100 && Version::of(cuda_version) >= Version{12, 9};
  }
  return target.suffix == 0 || target.number >= 90;
}

HostCompiler require_host_compiler(const Plan& plan, const Toolkit& toolkit) {
  const Version release = Version::of(toolkit.cuda_version);
  const auto limits = CompilerLimits::read(
      read_file_if_present(toolkit.root / "include/crt/host_config.h").value_or(""), release);
  Strings refused;
  if (auto compiler = plan.machine.choose_host_compiler(limits, refused)) {
    return *compiler;
  }
  // Whoever passes this flag to nvcc knows the limit.
  const std::string flags =
      plan.environment().get("NVCC_PREPEND_FLAGS") + plan.environment().get("NVCC_APPEND_FLAGS");
  constexpr std::uint64_t any = 1000;
  if (auto compiler = contains(flags, "-allow-unsupported-compiler")
                          ? plan.machine.choose_host_compiler({any, any}, refused)
                          : std::nullopt) {
    return *compiler;
  }
  throw unavailable(fmt::format("CUDA {} needs {}, but {}", toolkit.cuda_version, limits.describe(),
                                refused.empty() ? "there is no C++ compiler on PATH"
                                                : "found only " + join(refused, ", ")),
                    fmt::format("install g++-{} or older and, if it is not on PATH, name it with "
                                "host-compiler; or choose another cuda-version",
                                limits.gcc));
}

void fit_architectures_to_torch(const Plan& plan, Toolchain& toolchain) {
  const bool builds_with_torch = plan.build_system == "pip" &&
                                 PythonProject::read(plan.settings.project).uses_setuptools() &&
                                 plan.uses_torch();
  toolchain.torch_architectures = architectures_for_torch(
      toolchain.architectures_or_default,
      builds_with_torch ? PythonEnvironment(plan.python(), plan.environment()).folders()
                        : plan.package_folders());
  if (!builds_with_torch || toolchain.architectures.empty() ||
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

}  // namespace

Architectures expand_architectures(const Strings& spellings, const Capabilities& supported,
                                   const std::string& cuda_version, const Machine& machine) {
  Architectures architectures;
  for (const auto& spelling : spellings) {
    if (const auto architecture = Architecture::parse(spelling)) {
      add_once(architectures, *architecture);
    } else if (spelling == "all-major") {
      append(architectures, major_architectures(supported));
    } else {
      if (spelling == "native" && machine.gpus().gpus.empty()) {
        throw unavailable("arch is native, but " + machine.gpus().problem,
                          "name the architectures, such as 80,90");
      }
      for (const unsigned number : spelling == "all" ? supported : machine.gpus().capabilities()) {
        add_once(architectures, {{number}, Architecture::Form::machine_code_only});
      }
      if (spelling == "all" && !supported.empty()) {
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
        fmt::format("the nvcc of CUDA {} has no architecture {}", cuda_version, target.text()),
        fmt::format(
            "it has {}; the suffix a goes with 90 and later, f with 100 and later from CUDA 12.9",
            join(valid, ", ")));
  }
  return architectures;
}

Toolchain complete_toolchain(const Plan& plan, const Store& store, const Toolkit& toolkit,
                             bool strict) {
  Toolchain toolchain{toolkit};
  const Capabilities supported = remembered(store, {toolkit.identity}, [&] {
    return supported_capabilities(toolkit.root, plan.environment());
  });
  toolchain.architectures =
      expand_architectures(plan.settings.arch, supported, toolkit.cuda_version, plan.machine);
  toolchain.architectures_or_default =
      toolchain.architectures.empty()
          ? default_architectures(present_capabilities(plan.machine, store), supported)
          : toolchain.architectures;
  fit_architectures_to_torch(plan, toolchain);
  try {
    toolchain.host_compiler = require_host_compiler(plan, toolkit);
  } catch (const Error& problem) {
    if (strict || !plan.settings.host_compiler.empty()) {
      throw;
    }
    log::warn("{}; {}", problem.what(), problem.hint());
  }
  return toolchain;
}

}  // namespace cudaci
