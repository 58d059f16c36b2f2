#include "verify/binary_checks.hpp"

#include "build/project_files.hpp"
#include "toolchain/python_environment.hpp"
#include "util/elf.hpp"
#include "util/log.hpp"
#include "util/parallel.hpp"
#include "util/pattern.hpp"
#include "util/unpack.hpp"
#include "verify/architecture_check.hpp"
#include "verify/load_check.hpp"
#include "verify/no_kernels.hpp"
namespace cudaci {
namespace {

Paths chosen_binaries(const SuiteContext& context, const fs::path& scratch) {
  const BuildOutput& build = context.build;
  Paths binaries = build.binaries;
  for (const auto& wheel : build.wheels) {
    append(binaries, binaries_among(unpack_zip_file(wheel, scratch / wheel.filename())));
  }
  for (const auto& binary : binaries) {
    if (!is_file(binary)) {
      throw usage_error(binary.string() + " was built, but is gone", "run `cuda-ci build`");
    }
  }
  const Strings& patterns = context.settings().binaries;
  if (patterns.empty()) {
    return binaries;
  }
  std::erase_if(binaries, [&](const fs::path& path) {
    return !matches_any(patterns, path.filename()) &&
           !matches_any(patterns, path.lexically_relative(build.project));
  });
  if (binaries.empty()) {
    throw usage_error("verify.binaries matches nothing that was built",
                      "give file names, or paths from the project's folder; * matches anything");
  }
  return binaries;
}

std::vector<DeviceCode> inspect(Paths files, const SuiteContext& context,
                                const std::function<Cuobjdump()>& obtain_cuobjdump) {
  std::erase_if(files, [](const fs::path& file) { return !may_hold_device_code(file); });
  if (files.empty()) {
    return {};
  }
  const Cuobjdump cuobjdump = obtain_cuobjdump();
  const bool must_count_spills =
      std::ranges::any_of(context.settings().budgets,
                          [](const auto& budget) { return budget.limits.contains("spills"); });
  std::vector<DeviceCode> codes(files.size());
  parallel_for(files.size(), usable_cores(),
               [&](std::size_t i) { codes[i] = cuobjdump.inspect(files[i], must_count_spills); });
  std::erase_if(codes, std::mem_fn(&DeviceCode::empty));
  return codes;
}

void check_without_kernels(const SuiteContext& context, const Paths& binaries, Checks& checks) {
  const Settings& settings = context.plan.settings;
  const bool has_arch = !context.toolchain.architectures.empty();
  const auto build = KernellessBuild::examine(binaries, context.build.project);
  const Check check =
      build.judge(!settings.build.targets.empty() || !settings.verify.binaries.empty(), has_arch);
  // Otherwise the tests may yet show that kernels come from a library or are compiled at run time.
  if (has_arch || settings.verify.gpu == "off") {
    checks.push_back(check);
  } else if (check.verdict != Verdict::passed && !build.kernel_source.empty()) {
    log::warn("{}; {}", check.summary, check.hint);
  }
}

void warn_of_run_paths(const Paths& binaries, const fs::path& unpacked_wheels,
                       const fs::path& root) {
  for (const auto& binary : binaries) {
    for (const fs::path folder : ElfFile::read(binary).value_or(ElfFile()).run_paths) {
      if (!is_within(folder.lexically_normal(), root)) {
        continue;
      }
      if (contains(folder.native().substr(root.native().size()), "/stubs")) {
        log::warn("the run path of {} names the driver's stubs, {}; link with -L alone",
                  binary.filename().string(), folder.string());
      } else if (is_within(binary, unpacked_wheels)) {
        log::warn(
            "{} in the wheel has a run path into this machine's toolchain, {}; make it relative to "
            "$ORIGIN before you publish the wheel",
            binary.filename().string(), folder.string());
      }
    }
  }
}

}  // namespace

std::vector<DeviceCode> check_binaries(const SuiteContext& context,
                                       const std::function<Cuobjdump()>& cuobjdump,
                                       Baseline& baseline, Verification& verification) {
  const Settings& settings = context.plan.settings;
  const TemporaryFolder wheels(context.build.folder / "cuda-ci-checks/wheels");
  const Paths binaries = chosen_binaries(context, wheels.path());
  Paths files = binaries;
  for (const auto& [name, kernel] : context.build.kernels) {
    add_once(files, kernel.image);
  }
  std::vector<DeviceCode> built = inspect(files, context, cuobjdump);

  if (!built.empty()) {
    verification.checks.push_back(check_architectures(built, context.toolchain.architectures));
  } else if (!settings.build.jit) {
    check_without_kernels(context, binaries, verification.checks);
  }
  warn_of_run_paths(binaries, wheels.path(), context.toolchain.root);

  const auto python_folders = [&] {
    Paths folders{wheels.path()};
    const bool may_use_python = !context.build.wheels.empty() || !settings.python.empty() ||
                                context.environment.find_program("python3");
    if (may_use_python) {
      append(folders,
             PythonEnvironment(context.plan.python(), context.plan.environment()).folders());
    }
    return folders;
  };
  if (auto loading = check_loading(binaries, context.environment, python_folders)) {
    verification.checks.push_back(*loading);
  }
  verification.kernels = tabulate_kernels(built, baseline);
  if (!settings.verify.budgets.empty()) {
    verification.checks.push_back(check_budgets(verification.kernels, settings.verify.budgets));
  }
  return built;
}

}  // namespace cudaci
