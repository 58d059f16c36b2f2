#include "verify/binary_checks.hpp"

#include "build/outside_cuda.hpp"
#include "build/project_files.hpp"
#include "toolchain/python_environment.hpp"
#include "util/elf.hpp"
#include "util/log.hpp"
#include "util/pattern.hpp"
#include "util/unpack.hpp"
#include "verify/architecture_check.hpp"
#include "verify/load_check.hpp"
#include "verify/no_kernels.hpp"
#include "verify/provenance_check.hpp"
namespace cudaci {
namespace {

Paths built_binaries(const SuiteContext& context, const fs::path& scratch) {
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
  return binaries;
}

/// `verify.binaries`: files to check, and files or sources to leave out.
struct BinaryChoice {
  Strings wanted;
  Strings left_out;

  explicit BinaryChoice(const Strings& patterns) {
    for (const auto& pattern : patterns) {
      pattern.starts_with('!') ? left_out.push_back(pattern.substr(1)) : wanted.push_back(pattern);
    }
  }

  Paths among(Paths binaries, const fs::path& project) const {
    const auto matches = [&](const Strings& patterns, const fs::path& path) {
      return matches_any(patterns, path.filename()) ||
             matches_any(patterns, path.lexically_relative(project));
    };
    for (const auto& pattern : wanted) {
      if (std::ranges::none_of(binaries,
                               [&](const auto& path) { return matches({pattern}, path); })) {
        throw usage_error(
            fmt::format("'{}' of verify.binaries matches nothing that was built", pattern),
            "give file names, or paths from the project's folder; * matches anything");
      }
    }
    std::erase_if(binaries, [&](const fs::path& path) {
      return (!wanted.empty() && !matches(wanted, path)) || matches(left_out, path);
    });
    return binaries;
  }
};

OwnCode find_own_code(Paths files, const SuiteContext& context,
                      const std::function<Cuobjdump()>& cuobjdump, const fs::path& unpacked_wheels,
                      const Strings& left_out) {
  std::erase_if(files, [](const fs::path& file) { return !may_hold_device_code(file); });
  const bool must_count_spills =
      std::ranges::any_of(context.settings().budgets,
                          [](const auto& budget) { return budget.limits.contains("spills"); });
  std::set<fs::path> images;
  for (const auto& [name, kernel] : context.build.kernels) {
    images.insert(kernel.image);
  }
  std::erase_if(files, [&](const fs::path& file) { return images.contains(file); });
  const auto pieces =
      files.empty() ? nullptr : std::make_unique<CodePieces>(files, cuobjdump(), must_count_spills);
  OwnCode own = trace_provenance(files, pieces.get(), context, unpacked_wheels, left_out);
  // cuda-ci itself has just compiled these.
  for (const auto& image : images) {
    if (DeviceCode code = cuobjdump().inspect(image, true); !code.empty()) {
      own.files.push_back(std::move(code));
    }
  }
  return own;
}

/// Less those that merely lie in the folder.
Paths products_among(Paths binaries, const BuildOutput& build, const OwnCode& own,
                     const fs::path& unpacked_wheels) {
  std::erase_if(binaries, [&](const fs::path& path) {
    return build.provenance && !build.provenance->written.contains(path) &&
           !is_within(path, unpacked_wheels) &&
           std::ranges::find(own.files, path, &DeviceCode::file) == own.files.end();
  });
  return binaries;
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
  const BinaryChoice choice(settings.verify.binaries);
  const Paths chosen = choice.among(built_binaries(context, wheels.path()), context.build.project);
  const OwnCode own = find_own_code(chosen, context, cuobjdump, wheels.path(), choice.left_out);
  const Paths binaries = products_among(chosen, context.build, own, wheels.path());
  if (own.check) {
    verification.checks.push_back(*own.check);
  }
  const std::vector<DeviceCode>& built = own.files;
  if (!built.empty()) {
    verification.checks.push_back(
        check_architectures(built, own.units, context.toolchain.architectures));
  } else if (!settings.build.jit) {
    check_without_kernels(context, binaries, verification.checks);
  }
  if (context.plan.build_system != "prebuilt") {
    warn_of_outside_libraries(binaries, context.toolchain);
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
