#include "verify/kernels/kernel_suite.hpp"

#include "base/os/fingerprint.hpp"
#include "base/text/units.hpp"
#include "gpu/devices.hpp"
#include "project/git.hpp"
#include "verify/kernels/change_filter.hpp"
#include "verify/kernels/kernel_result.hpp"
#include "verify/kernels/launch.hpp"
#include "verify/kernels/signature.hpp"

namespace cudaci {
namespace {

constexpr const char* k_bare_flag = "--bare";

Paths relative_to(Paths paths, const fs::path& folder) {
  for (auto& path : paths) {
    path = path.lexically_relative(folder);
  }
  return paths;
}

void require_room(const KernelCase& launch, const std::vector<Gpu>& gpus, const fs::path& folder) {
  const auto biggest = std::ranges::max_element(launch.arguments, {}, &KernelArgument::bytes);
  std::uint64_t total = 0;
  for (const auto& argument : launch.arguments) {
    total += argument.bytes();
  }
  const auto refuse = [&](const std::string& place, std::uint64_t room) {
    return usage_error(
        fmt::format("{}: '{}' is too big for {}: the buffers take {} at {}, and there is {}",
                    biggest->origin, biggest->name, place, format_size(total), launch.label(),
                    format_size(room)),
        "try smaller sizes");
  };
  for (const auto& gpu : gpus) {
    if (total > gpu.memory) {
      throw refuse("the GPU " + gpu.name, gpu.memory);
    }
  }
  // Inputs, outputs and the reference's results are all kept as files.
  if (const std::uint64_t free = fs::space(folder).available; total > free / 2) {
    throw refuse("the disk", free);
  }
}

std::string folder_name(const std::string& test) {
  std::string plain = test.substr(0, 100);
  std::ranges::replace_if(plain, [](char c) { return !is_identifier_char(c) && c != '='; }, '_');
  return plain + "-" + short_fingerprint({test}).substr(0, 6);
}

}  // namespace

KernelSuite::KernelSuite(const SuiteContext& context, const Cuobjdump& cuobjdump,
                         const std::vector<Gpu>& gpus, Baseline& baseline, fs::path folder)
    : m_context(context), m_baseline(baseline), m_folder(std::move(folder)) {
  make_folders(m_folder);
  for (const auto& gpu : gpus) {
    m_gpu_models[gpu.uuid] = gpu.name;
  }
  const VerifyOptions& settings = context.options;
  const Paths changed =
      settings.changed_since.empty()
          ? Paths()
          : relative_to(files_changed_since(context.source_root, settings.changed_since),
                        context.project);
  const bool config_changed = has(changed, context.config.lexically_relative(context.project));
  std::size_t position = 0;
  for (const auto& spec : settings.kernels) {
    const auto built = context.build.kernels.find(spec.name);
    if (built == context.build.kernels.end()) {
      throw spec.error(fmt::format("the build has no code for the check {}", spec.name),
                       "run `cuda-ci build` with this config");
    }
    if (settings.changed_since.empty() || config_changed ||
        change_reaches(spec, relative_to(built->second.dependencies, context.build.project),
                       changed, context.project)) {
      prepare(spec, cuobjdump, gpus, position);
    } else {
      m_notes.push_back(fmt::format("{} is left out: no change since {} reaches it", spec.name,
                                    settings.changed_since));
    }
  }
}

KernelSuite::~KernelSuite() {
  for (const auto& [name, test] : m_tests) {
    if (!test.failed) {
      remove_tree(test.prepared.folder.path);
    }
  }
}

void KernelSuite::prepare(const KernelSpec& spec, const Cuobjdump& cuobjdump,
                          const std::vector<Gpu>& gpus, std::size_t& position) {
  const fs::path& image = m_context.build.kernels.at(spec.name).image;
  const std::string symbol = resolve_kernel(spec, image, cuobjdump);
  std::vector<PreparedCase> cases;
  Strings names;
  for (const auto& launch : spec.cases) {
    const std::string name =
        launch.sizes.empty() ? spec.name : fmt::format("{}[{}]", spec.name, launch.label());
    const bool is_kernel_selected = m_context.selects(spec.name);
    if (!(m_context.selects(name) || is_kernel_selected) ||
        !m_context.options.shard.takes(position++)) {
      continue;
    }
    require_room(launch, gpus, m_folder);
    names.push_back(name);
    cases.push_back({&launch, {m_folder / folder_name(name)}});
    write_inputs(launch, spec.seed, m_context.build.project, cases.back().folder);
    write_launch_plan(spec, launch, image, symbol, cases.back().folder);
  }
  if (!cases.empty()) {
    run_reference(spec, cases, m_context);
  }
  for (std::size_t i = 0; i < cases.size(); ++i) {
    m_tests[names[i]] = {.spec = &spec,
                         .prepared = cases[i],
                         .symbol = symbol,
                         .weaknesses = weak_references(spec, *cases[i].launch, cases[i].folder)};
  }
}

std::vector<TestProcess> KernelSuite::processes(std::size_t /*slots*/, std::size_t /*gpus*/,
                                                const Rerun* rerun) {
  std::vector<TestProcess> all;
  for (const auto& [name, test] : m_tests) {
    if (rerun != nullptr && !rerun->takes(name)) {
      continue;
    }
    TestProcess& process = all.emplace_back(TestProcess{
        .name = name,
        .command = rerun != nullptr ? rerun->prefix(name) : Strings(),
        .gpus = {1, test.spec->timing},
        .timeout = test.spec->timeout > 0 ? test.spec->timeout : m_context.options.timeout});
    append(process.command, {own_executable(), k_gpu_command, "kernel", test.prepared.folder.path});
    if (rerun != nullptr) {
      process.command.emplace_back(k_bare_flag);
      process.timeout = rerun->timeout(process.timeout);
    }
  }
  return all;
}

Strings KernelSuite::judge_timing(const std::string& name, const Test& test,
                                  const std::vector<double>& times, const std::string& gpu) {
  const Timing timing = Timing::of(times, *test.prepared.launch);
  const auto earlier = m_baseline.earlier(gpu, name, "microseconds");
  m_baseline.record(gpu, name, "microseconds", timing.microseconds);
  const double slower = earlier ? (timing.microseconds / *earlier - 1) * 100 : 0;
  m_notes.push_back(fmt::format(
      "{}: {}; {}", name, timing.describe(),
      earlier ? fmt::format("{:+.1f}% on the baseline", slower) : "no baseline for " + gpu));
  if (slower <= m_context.options.timing_margin) {
    return {};
  }
  return {
      fmt::format("it is {:.0f}% slower than the baseline's {:.1f} us on {}, and the margin is {}%",
                  slower, earlier.value_or(0), gpu, m_context.options.timing_margin)};
}

void KernelSuite::fail(CaseResult& result, Test& test, const Strings& problems) const {
  test.failed = true;
  result.status = CaseResult::Status::failed;
  result.message = before_any(problems[0], "\n");
  result.output = fmt::format("{}\nseed {}; the arrays are in {}\n", join(problems, "\n"),
                              test.spec->seed, test.prepared.folder.path.string());
  result.repeat = m_context.repeat_command(result.name);
}

std::vector<CaseResult> KernelSuite::results(const TestProcess& process, const TestRun& run) {
  Test& test = m_tests.at(process.name);
  CaseResult result = judge(process, run);
  Strings problems;
  if (result.status == CaseResult::Status::failed) {
    const std::string_view fault = before_any(after(run.output, "error: "), "\n");
    problems.push_back(fault.empty() ? result.message : std::string(fault));
  } else if (process.command.back() != k_bare_flag) {
    result.kernels = {test.symbol};
    const LaunchReport report = LaunchReport::read(test.prepared.folder);
    problems = report.problems;
    if (is_folder(test.prepared.folder.outputs())) {
      append(problems,
             compare_with_reference(*test.spec, *test.prepared.launch, test.prepared.folder));
    }
    append(problems, test.weaknesses);
    if (problems.empty() && !report.times.empty()) {
      problems = judge_timing(process.name, test, report.times, m_gpu_models[run.gpus.at(0)]);
    }
  }
  if (!problems.empty()) {
    fail(result, test, problems);
  }
  return {result};
}

std::vector<CaseResult> KernelSuite::weak_checks() {
  std::vector<CaseResult> weak;
  for (auto& [name, test] : m_tests) {
    if (!test.weaknesses.empty()) {
      fail(weak.emplace_back(name, CaseResult::Status::failed), test, test.weaknesses);
    }
  }
  return weak;
}

}  // namespace cudaci
