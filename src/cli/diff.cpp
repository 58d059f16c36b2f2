#include "cli/diff.hpp"

#include "app/plan.hpp"
#include "base/os/system.hpp"
#include "bundle/prebuilt.hpp"
#include "cli/commands.hpp"
#include "device_code/fat_binary.hpp"
#include "project/project_files.hpp"
#include "report/kernel_changes.hpp"
#include "report/report.hpp"
#include "toolchain/tools.hpp"
#include "verify/changes/comparison.hpp"
#include "verify/changes/instruction_diff.hpp"

namespace cudaci {
namespace {

constexpr const char* k_diff_hint =
    "give two programs, libraries, objects, cubins, wheels, bundles or baselines";

/// Archives are unpacked under `scratch`.
Paths binaries_of(const fs::path& path, const fs::path& scratch, const Plan& plan) {
  if (path.extension() == ".whl") {
    return binaries_in_wheels({path}, scratch);
  }
  if (is_device_code_file(path) ||
      starts_with_any(read_file_start(path, 8), {"\177ELF", "!<arch>", "\x50\xED\x55\xBA"})) {
    return {path};
  }
  Products products;
  try {
    products = fetch_prebuilt(path, {}, plan.http, scratch).output;
  } catch (const Error& problem) {
    throw usage_error(
        fmt::format("{} is no binary, wheel or baseline, and {}", path.string(), problem.what()),
        k_diff_hint);
  }
  append(products.binaries, binaries_in_wheels(products.wheels, scratch / "wheels"));
  return products.binaries;
}

KernelSnapshot snapshot_of(const fs::path& path, const Plan& plan) {
  if (!is_file(path)) {
    throw usage_error("there is no file " + path.string(), k_diff_hint);
  }
  if (path.extension() == ".json" || trim(read_file_start(path, 8)).starts_with('{')) {
    const Baseline baseline(path);
    if (baseline.earlier_code().is_null()) {
      throw usage_error(path.string() + " holds no fingerprints",
                        "write it again with --verify-save-baseline");
    }
    return KernelSnapshot::from_json(baseline.earlier_code(), path);
  }
  const TemporaryFolder scratch;  // What is mapped outlives its file.
  std::vector<CodeFile> files;
  for (const auto& binary : binaries_of(path, scratch.path(), plan)) {
    files.push_back({binary});
  }
  return KernelSnapshot::read(files);
}

fs::path find_nvdisasm(const KernelSnapshot& newer, Plan& plan) {
  if (const auto program = plan.environment.find_program("nvdisasm")) {
    return *program;
  }
  const Toolkit toolkit{.cuda_version =
                            Version::of(newer.releases.empty() ? "" : *newer.releases.rbegin())};
  return obtain_tool("nvdisasm", toolkit, plan.store, plan.resolver, plan.environment).root /
         "bin/nvdisasm";
}

}  // namespace

int command_diff(const CommandLine& line) {
  if (line.operands.size() != 2) {
    throw usage_error("`diff` takes two files, the old and the new", k_diff_hint);
  }
  Plan plan(line, line.read_settings());
  const KernelSnapshot before =
      snapshot_of(absolute_from(plan.settings.project, line.operands[0]), plan);
  const KernelSnapshot after =
      snapshot_of(absolute_from(plan.settings.project, line.operands[1]), plan);
  KernelChanges changes = compare_kernels(before, after);
  if (!changes.not_compared.empty()) {
    throw usage_error(changes.headline(), "give two builds with device code for one architecture");
  }
  add_instruction_diffs(
      changes, before, after, [&] { return find_nvdisasm(after, plan); }, plan.environment);
  if (plan.settings.json) {
    print(to_text({{"kernel-changes", changes_json(changes)}}) + "\n");
    return 0;
  }
  print(join(change_lines(changes), "\n") + "\n");
  for (const auto& change : changes.changed) {
    if (!change.diff.empty()) {
      print(printable(fmt::format("\n{} on {}\n{}", change.name, change.arch, change.diff)));
    }
  }
  return 0;
}

}  // namespace cudaci
