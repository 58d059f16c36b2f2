#include "cli/pipeline.hpp"

#include <fmt/format.h>

#include "build/build.hpp"
#include "build/container.hpp"
#include "build/python_setup.hpp"
#include "report/github.hpp"
#include "report/junit.hpp"
#include "report/terminal.hpp"
#include "toolchain/sources.hpp"
#include "util/bugs.hpp"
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

void Pipeline::lock_build_folder() {
  if (!m_lock) {
    m_lock.emplace(build_folder(plan()), supply().store(), plan().environment());
  }
}

void Pipeline::fetch_prebuilt_once() {
  if (plan().build_system == "prebuilt" && !m_prebuilt) {
    lock_build_folder();
    m_prebuilt = fetch_prebuilt(plan(), supply().http(), build_folder(plan()));
  }
}

const Settings& Pipeline::settle_settings() {
  if (plan().settings.config.empty()) {
    fetch_prebuilt_once();
  }
  if (!m_prebuilt || !m_prebuilt->bundle || m_prebuilt->bundle->config.empty()) {
    return plan().settings;
  }
  Settings settings =
      load_settings(m_line.given, Environment::current(), m_prebuilt->bundle->config);
  // What it reads is in the bundle, and what it writes goes here.
  fs::path& baseline = settings.verify.baseline;
  if (const fs::path carried =
          m_prebuilt->output.project / baseline.lexically_relative(settings.project);
      !baseline.empty() && !is_present(baseline) && is_file(carried)) {
    baseline = carried;
  }
  make(std::move(settings));
  return plan().settings;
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
  fetch_prebuilt_once();
  const Bundle* bundle = m_prebuilt && m_prebuilt->bundle ? &*m_prebuilt->bundle : nullptr;
  if (plan().build_system == "cmake") {
    build_folder(plan());  // Refuses an unknown preset before any download.
  }

  if (plan().build_system == "pip" && m_stages.build) {
    lock_build_folder();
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
  if (m_stages.build || is_folder(build_folder(plan()))) {
    lock_build_folder();
  }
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

bool belongs_in_image(const Settings& settings) {
  return !settings.image.empty() && !Environment::current().has(k_in_image_variable);
}

std::optional<int> run_in_image_if_set(const CommandLine& line, const Settings& settings) {
  if (!belongs_in_image(settings)) {
    return std::nullopt;
  }
  return run_in_container(make_plan(settings, Environment::current(), {}), line.arguments,
                          line.start_folder);
}

void attempt(Report& report, const std::function<void()>& work) {
  try {
    if (!report.error) {
      work();
    }
  } catch (const std::exception& problem) {
    report.error = as_error(problem);
  }
}

void run_and_show(Report& report, const std::function<void()>& work) {
  const CommandsStopped stopped(Environment::current());
  attempt(report, work);
  show_report(report);
}

void publish(const Report& report, const Settings& settings) {
  report_to_github(report, Environment::current());
  if (!settings.verify.junit.empty() && report.verifies) {
    replace_file(settings.verify.junit, junit_report(report));
  }
}

}  // namespace cudaci
