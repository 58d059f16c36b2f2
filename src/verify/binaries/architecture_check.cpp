#include "verify/binaries/architecture_check.hpp"

#include "base/os/log.hpp"
#include "device_code/fat_binary.hpp"
#include "verify/binaries/binary_request.hpp"

namespace cudaci {
namespace {

/// A project may turn 120 into 120a, but 90 does not stand in for 90a.
bool holds(const std::set<GpuTarget>& targets, const GpuTarget& asked) {
  return std::ranges::any_of(targets, [&](const GpuTarget& target) {
    return target == asked || (target.number == asked.number && asked.suffix == 0);
  });
}

std::vector<DeviceCode> with_loose_files_pooled(const std::vector<DeviceCode>& built) {
  std::vector<DeviceCode> units;
  DeviceCode loose{"the set of cubin, fatbin and PTX files"};
  for (const auto& code : built) {
    DeviceCode& unit =
        is_device_code_file(code.file) ? loose : units.emplace_back(DeviceCode{code.file});
    unit.machine_code.insert(code.machine_code.begin(), code.machine_code.end());
    unit.ptx.insert(code.ptx.begin(), code.ptx.end());
  }
  if (!loose.machine_code.empty() || !loose.ptx.empty()) {
    units.push_back(loose);
  }
  return units;
}

Strings lacking(const DeviceCode& code, const Architectures& asked) {
  Strings missing;
  for (const auto& each : asked) {
    if (each.wants_machine_code() && !holds(code.machine_code, each.target)) {
      missing.push_back("sm_" + each.target.text());
    }
    if (each.wants_ptx() && !holds(code.ptx, each.target)) {
      missing.push_back("PTX " + each.target.text());
    }
  }
  return missing;
}

/// Kernels that use one generation's instructions are compiled for it alone: for 90a, say, or in a
/// file such as gemm_sm80.cu.
bool is_specialised(const DeviceCode& unit) {
  const std::string path = replace_all(lowercase(unit.source), "sm_", "sm");
  const auto is_named = [&](const GpuTarget& target) {
    return contains(path, fmt::format("sm{}", target.number));
  };
  const auto is_specific = [](const GpuTarget& target) { return target.suffix != 0; };
  return !unit.machine_code.empty() && (std::ranges::all_of(unit.machine_code, is_specific) ||
                                        std::ranges::any_of(unit.machine_code, is_named));
}

/// "k.cu in libp.so lacks sm_90". A source that is compiled once for each target counts once.
Strings lacks_of_units(const std::vector<DeviceCode>& units, const Architectures& asked) {
  std::map<std::pair<fs::path, std::string>, DeviceCode> sources;
  for (const auto& unit : units) {
    if (!is_device_code_file(unit.file)) {
      sources
          .try_emplace({unit.file, unit.source},
                       DeviceCode{.file = unit.file, .source = unit.source})
          .first->second.add(unit);
    }
  }
  Strings lacks;
  for (const auto& [place, code] : sources) {
    if (const Strings missing = lacking(code, asked); !missing.empty() && !is_specialised(code)) {
      lacks.push_back(fmt::format("{} in {} lacks {}", code.source, code.file.filename().string(),
                                  join(missing, ", ")));
    }
  }
  return lacks;
}

/// Each one costs as much compile time as one that was asked for.
void warn_of_further_architectures(const std::vector<DeviceCode>& built,
                                   const Architectures& asked) {
  std::set<GpuTarget> further;
  for (const auto& code : built) {
    std::ranges::copy_if(
        code.machine_code, std::inserter(further, further.end()), [&](const GpuTarget& target) {
          return std::ranges::none_of(
              asked, [&](const Architecture& each) { return each.target.number == target.number; });
        });
  }
  if (!asked.empty() && !further.empty()) {
    log::warn(
        "beyond `arch`, the build holds {}, which costs compile time; if the project has a "
        "variable of its own for architectures, give it <cuda-ci.arch> in build.args or env",
        DeviceCode{.machine_code = further}.describe());
  }
}

}  // namespace

Check check_architectures(const std::vector<DeviceCode>& built,
                          const std::vector<DeviceCode>& units, const Architectures& asked) {
  warn_of_further_architectures(built, asked);
  Strings details;
  Strings lacks;
  for (const auto& unit : with_loose_files_pooled(built)) {
    const Strings missing = lacking(unit, asked);
    details.push_back(fmt::format("{}: {}", unit.file.filename().string(), unit.describe()));
    if (!missing.empty()) {
      lacks.push_back(
          fmt::format("{} lacks {}", unit.file.filename().string(), join(missing, ", ")));
    }
  }
  if (!lacks.empty()) {
    return Check::failed("architectures", Cause::missing_architecture, join(lacks, "; "),
                         "the project overrides `arch`: let it follow CMAKE_CUDA_ARCHITECTURES, "
                         "TORCH_CUDA_ARCH_LIST or NVCC_GENCODE, give its own variable "
                         "<cuda-ci.arch> in build.args "
                         "or env, or change `arch`")
        .with_details(details);
  }
  if (const Strings partial = lacks_of_units(units, asked); !partial.empty()) {
    details.insert(details.begin(), partial.begin() + 1, partial.end());
    return Check::failed(
               "architectures", Cause::missing_architecture,
               partial[0] +
                   (partial.size() > 1 ? fmt::format(", and {} more", partial.size() - 1) : ""),
               "compile it for all of `arch`; if it is meant for some GPUs only, leave it out with "
               "`verify.binaries: ['!SOURCE']`")
        .with_details(details);
  }
  const std::string files =
      fmt::format("{} file{} with kernels", built.size(), built.size() == 1 ? "" : "s");
  const std::string summary =
      asked.empty() ? files + "; the project chose the architectures"
                    : fmt::format("{}, built for {}", files, join(architecture_texts(asked), ", "));
  return Check::passed("architectures", {.files = built.size()}, summary).with_details(details);
}

Check check_gpu_fit(const std::vector<DeviceCode>& built, const GpuSurvey& survey,
                    const Version& cuda_version) {
  const Version driver = survey.driver.value_or(Version{0});
  Strings details;
  const std::string advice =
      fmt::format("upgrade the driver, or use cuda-version {}", driver.text());
  if (driver.part(0) < cuda_version.part(0)) {
    return Check::beyond_runner(
        "gpu", Cause::driver_too_old,
        fmt::format("the driver is too old for the toolkit: it supports CUDA {}, and this is {}",
                    driver.text(), cuda_version.text()),
        advice);
  }
  for (const unsigned capability : survey.capabilities()) {
    if (built.empty()) {
      break;
    }
    const auto any_runs = [&](CodeForm form) {
      return std::ranges::any_of(
          built, [&](const DeviceCode& code) { return code.runs_on(capability, form); });
    };
    if (!any_runs(CodeForm::machine_code) && !any_runs(CodeForm::ptx)) {
      return Check::failed(
          "gpu", Cause::no_code_for_gpu,
          fmt::format("no built code runs on this GPU, an sm_{}: {} has {}", capability,
                      built[0].file.filename().string(), built[0].describe()),
          fmt::format("add {} to `arch`", capability));
    }
    if (!any_runs(CodeForm::machine_code) && driver < cuda_version.first(2)) {
      return Check::beyond_runner(
          "gpu", Cause::driver_too_old,
          fmt::format("only PTX fits this GPU, and the driver is too old for it: it compiles the "
                      "PTX of CUDA {}, and this is {}",
                      driver.text(), cuda_version.text()),
          fmt::format("add {}-real to `arch`, or {}", capability, advice));
    }
    for (const auto& code : built) {
      if (!code.runs_on(capability, CodeForm::machine_code) &&
          !code.runs_on(capability, CodeForm::ptx)) {
        details.push_back(
            fmt::format("{} cannot run on sm_{}", code.file.filename().string(), capability));
      }
    }
  }
  return Check::passed(
             "gpu", {.gpus = survey.gpus.size()},
             fmt::format("{}, with a driver for CUDA {}", survey.describe(), driver.text()))
      .with_details(details);
}

}  // namespace cudaci
