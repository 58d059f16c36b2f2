#include "cli/pipeline.hpp"

#include <fmt/format.h>

#include "build/build.hpp"
#include "build/container.hpp"
#include "build/python_setup.hpp"
#include "report/github.hpp"
#include "report/junit.hpp"
#include "report/terminal.hpp"
#include "toolchain/sources.hpp"
#include "util/log.hpp"
#include "verify/import_check.hpp"
#include "verify/verify.hpp"
namespace cudaci {
namespace {

std::string build_summary(const BuildOutput& build) {
  const CacheStatistics& cache = build.cache;
  return cache.hits + cache.misses + cache.uncacheable > 0 ? "compiler cache: " + cache.describe()
                                                           : "it succeeded";
}

/// The flags that a repeated test needs again: not those that choose tests or write files.
Strings repeat_arguments(const GivenValues& given) {
  Strings arguments;
  for (const auto& [name, value, origin] : given) {
    const bool is_left_out =
        is_one_of(name, {"json", "stages", "verify-only", "verify-shard", "verify-junit",
                         "verify-save-baseline", "verify-min-coverage", "build-bundle",
                         "changed-since", "enable-cache", "restore-cache", "save-cache",
                         "cache-suffix", "binary", "binary-mirror"});
    if (!is_left_out) {
      arguments.push_back(fmt::format("--{}={}", name, value));
    }
  }
  return arguments;
}

}  // namespace

Pipeline::Pipeline(const CommandLine& line, Settings settings, std::optional<Stages> stages,
                   Report& report)
    : m_line(line),
      m_stages(
          stages.value_or(Stages{has(settings.stages, "build"), has(settings.stages, "verify")})),
      m_report(report) {
  m_report.verifies = m_stages.verify;
  make(std::move(settings));
}

void Pipeline::make(Settings settings) {
  m_report.gpu_mode = settings.verify.gpu;
  m_supply.reset();
  m_plan.emplace(make_plan(std::move(settings), Environment::current(), m_stages));
  m_plan->repeat_arguments = repeat_arguments(m_line.given);
  m_supply.emplace(*m_plan);
}

bool Pipeline::gpu_allows_start() {
  if (!m_stages.verify || !m_stages.build || plan().settings.verify.gpu != "required") {
    return true;
  }
  const auto missing = missing_gpu(plan().machine);
  if (!missing) {
    return true;
  }
  // A mistake in the request is the user's to mend on any runner, so it is told first.
  try {
    if (const auto request =
            plan().build_system == "prebuilt" ? std::nullopt : request_of(plan())) {
      supply().resolve(*request);
    }
  } catch (const Error& problem) {
    if (problem.code() == ExitCode::usage) {
      throw;
    }
  }
  m_report.verification.checks.push_back(*missing);
  return false;
}

const Setup& Pipeline::set_up() {
  if (plan().build_system == "prebuilt") {
    m_prebuilt = fetch_prebuilt(plan(), supply().http(), build_folder(plan()));
  }
  const Bundle* bundle = m_prebuilt && m_prebuilt->bundle ? &*m_prebuilt->bundle : nullptr;
  if (bundle != nullptr && plan().settings.config.empty()) {
    make(load_settings(m_line.given, Environment::current(), bundle->config));
  }
  if (plan().build_system == "cmake") {
    build_folder(plan());  // Refuses an unknown preset before any download.
  }

  if (plan().build_system == "pip" && m_stages.build) {
    prepare_python(plan());
  }
  const bool needs_only_libraries =
      bundle != nullptr && !is_one_of(plan().settings.source, {"system", "python", "container"});
  Toolchain toolchain = needs_only_libraries ? install_run_time(*bundle, supply())
                                             : set_up_toolchain(plan(), supply());
  if (bundle != nullptr) {
    toolchain.architectures = bundle->architectures;
    toolchain.cuda_version = bundle->cuda_version;
  }
  return m_report.setup.emplace(set_up_environment(
      plan(), supply(), std::move(toolchain), m_prebuilt && !m_prebuilt->output.wheels.empty()));
}

void Pipeline::build_and_verify() {
  if (!m_stages.build && !m_stages.verify) {
    return;
  }
  const Setup& setup = m_report.setup.value();
  if (m_prebuilt) {
    take_prebuilt(plan(), setup, m_report.build.emplace(m_prebuilt->output));
  } else if (m_stages.build) {
    log::heading("Build");
    m_report.build = build_project(plan(), setup, m_report.annotations);
  } else {
    m_report.build = find_earlier_build(plan(), setup.toolchain);
  }
  if (m_stages.verify) {
    log::heading("Verify");
    if (m_stages.build && !m_prebuilt) {
      m_report.verification.checks.push_back(
          {.name = "build", .summary = build_summary(*m_report.build)});
    }
    verify_build(plan(), supply(), setup, *m_report.build, m_report.verification);
  } else if (!plan().settings.build.import.empty()) {
    m_report.verification.checks.push_back(
        check_imports(plan(), setup.toolchain.root, setup.exports.environment()));
  }
}

std::optional<int> run_in_image_if_set(const CommandLine& line, const Settings& settings) {
  const Environment environment = Environment::current();
  if (settings.image.empty() || environment.has(k_in_image_variable)) {
    return std::nullopt;
  }
  return run_in_container(make_plan(settings, environment, {}), line.arguments, line.start_folder);
}

void run_and_show(Report& report, const std::function<void()>& work) {
  const CommandsStopped stopped(Environment::current());
  try {
    work();
  } catch (const std::exception& problem) {
    report.error = as_error(problem);
  }
  show_report(report);
}

void publish(const Report& report, const Settings& settings) {
  report_to_github(report, Environment::current());
  if (!settings.verify.junit.empty() && report.verifies) {
    replace_file(settings.verify.junit, junit_report(report));
  }
}

}  // namespace cudaci
