#include "app/pipeline.hpp"

#include "base/os/log.hpp"
#include "base/os/system.hpp"
#include "builders/python_setup.hpp"
#include "model/link_only.hpp"
#include "project/project_files.hpp"
#include "report/github.hpp"
#include "toolchain/requirements.hpp"

namespace cudaci {
namespace {

std::string build_summary(const Products& build) {
  const CacheStatistics& cache = build.cache;
  return cache.hits + cache.misses + cache.uncacheable > 0 ? "compiler cache: " + cache.describe()
                                                           : "it succeeded";
}

bool has_called_a_stub(const Checks& checks) {
  return std::ranges::any_of(checks, [](const Check& check) {
    return contains(check.summary, stub_mark()) ||
           std::ranges::any_of(check.cases, [](const CaseResult& each) {
             return contains(each.output, stub_mark());
           });
  });
}

Compiling compiling_in(const Plan& plan) {
  if (plan.is_prebuilt()) {
    return plan.settings.build.jit ? Compiling::later : Compiling::never;
  }
  return plan.stages.build ? Compiling::now : Compiling::later;
}

}  // namespace

Pipeline::Pipeline(const Invocation& invocation, Settings settings, Stages stages, Report& report)
    : m_report(report) {
  // A shard checks nothing, and has done its job all the same.
  if (settings.build.shard && stages.build) {
    settings.verify.gpu = GpuMode::optional;
  }
  m_report.verifies = stages.verify;
  m_report.gpu_mode = settings.verify.gpu;
  m_plan = std::make_unique<Plan>(invocation, std::move(settings), stages);
}

void Pipeline::lock_build_folder() {
  if (!m_lock) {
    m_lock.emplace(plan().build_folder(), plan().store, plan().environment);
  }
}

void Pipeline::fetch_prebuilt_once() {
  if (plan().is_prebuilt() && !m_prebuilt) {
    lock_build_folder();
    m_prebuilt = fetch_prebuilt(plan().settings.prebuilt, plan().settings.project, plan().http,
                                plan().build_folder());
  }
}

const Settings& Pipeline::settle_settings() {
  if (plan().settings.config.empty()) {
    fetch_prebuilt_once();
  }
  if (!m_prebuilt || !m_prebuilt->bundle || m_prebuilt->bundle->config.empty()) {
    return plan().settings;
  }
  Settings settings = plan().invocation.read_settings(m_prebuilt->bundle->config);
  settings.verify.history = plan().settings.verify.history;
  // What it reads is in the bundle, and what it writes goes here.
  fs::path& baseline = settings.verify.baseline;
  if (const fs::path carried =
          m_prebuilt->output.project / baseline.lexically_relative(settings.project);
      !baseline.empty() && !is_present(baseline) && is_file(carried)) {
    baseline = carried;
  }
  m_report.gpu_mode = settings.verify.gpu;
  m_plan = std::make_unique<Plan>(plan().invocation, std::move(settings), plan().stages);
  return plan().settings;
}

bool Pipeline::gpu_allows_start() {
  if (!plan().stages.verify || !plan().stages.build ||
      plan().settings.verify.gpu != GpuMode::required) {
    return true;
  }
  const auto missing = missing_gpu(plan().gpus);
  if (!missing) {
    return true;
  }
  // A mistake in the request is the user's to mend on any runner, so it is told first.
  try {
    if (const auto request = plan().is_prebuilt() ? std::nullopt : packages_request(plan())) {
      plan().resolver.resolve(*request);
    }
  } catch (const Error& problem) {
    if (problem.code() == ExitCode::usage) {
      throw;
    }
  }
  m_report.verification.checks.push_back(*missing);
  return false;
}

Toolchain Pipeline::obtain_toolchain() {
  Plan& plan = *m_plan;
  const Bundle* bundle = m_prebuilt && m_prebuilt->bundle ? &*m_prebuilt->bundle : nullptr;
  Toolchain toolchain;
  if (bundle != nullptr && choose_source(plan.settings.source, {}).installs) {
    toolchain = install_run_time(*bundle, plan.store, plan.resolver);
  } else {
    const ToolchainRequest request = toolchain_request(plan);
    toolchain =
        complete_toolchain(request.source.obtain(request, plan.store, plan.resolver), request,
                           plan.compilers, plan.tools, plan.gpus, plan.store, compiling_in(plan));
  }
  if (bundle != nullptr) {
    toolchain.architectures = bundle->architectures;
    toolchain.cuda_version = bundle->cuda_version;
  }
  return toolchain;
}

const Setup& Pipeline::set_up() {
  fetch_prebuilt_once();
  const BuildRequest build =
      build_request(plan());  // Refuses an unknown preset before any download.
  if (const BuildSystem* system = plan().build_system;
      plan().stages.build && system != nullptr && system->prepare != nullptr) {
    lock_build_folder();
    Annotations none;
    system->prepare({build, Toolchain(), plan().environment, system_processes(), none});
  }
  Toolchain toolchain = obtain_toolchain();
  const EnvironmentRequest request =
      environment_request(plan(), toolchain, m_prebuilt && !m_prebuilt->output.wheels.empty());
  toolchain.supplied = plan().tools.supplied();
  return m_report.setup.emplace(set_up_environment(request, toolchain, plan().store));
}

Products Pipeline::obtain_products(const Setup& setup) {
  const BuildRequest request = build_request(plan());
  if (m_prebuilt) {
    log::info("Taking {} in place of a build", m_prebuilt->bundle ? "a bundle" : "prebuilt wheels");
    if (Annotations none; !m_prebuilt->output.wheels.empty()) {
      install_wheels(
          {request, setup.toolchain, setup.exports.environment(), system_processes(), none},
          m_prebuilt->output.wheels);
    }
    return m_prebuilt->with_toolkit(setup.toolchain.root);
  }
  const BuildSystem& system = *plan().build_system;
  const bool is_named = plan().settings.build_system == system.name;
  const std::string name = is_named || system.family.empty() ? system.name : system.family;
  if (!plan().stages.build) {
    return find_earlier_build(system, name, request, setup.toolchain);
  }
  log::heading("Build");
  log::info("Building with {}, because of {}", name == "none" ? "no build system" : name,
            plan().build_system_cause);
  Products products = build_project(system, name, request, setup, m_report.annotations);
  if (!plan().settings.bundle.empty() && products.shard_summary.empty()) {
    write_bundle(bundle_request(plan(), setup), setup.toolchain, products);
  }
  return products;
}

void Pipeline::build_and_verify() {
  const bool has_stubs = !m_report.setup.value().toolchain.stubs.empty();
  try {
    run_stages();
    if (!has_stubs || !has_called_a_stub(m_report.verification.checks)) {
      return;
    }
  } catch (const Error& problem) {
    if (!has_stubs || !contains(problem.what(), stub_mark())) {
      throw;
    }
  }
  log::warn(
      "the project runs code of a library, so it starts over with the real ones; set link-only to "
      "false");
  plan().settings.link_only = false;
  m_report.verification = {};
  m_report.annotations.clear();
  set_up();
  run_stages();
}

void Pipeline::run_stages() {
  const Stages stages = plan().stages;
  if (!stages.build && !stages.verify) {
    return;
  }
  const Setup& setup = m_report.setup.value();
  if (stages.build || is_folder(plan().build_folder())) {
    lock_build_folder();
  }
  const Products& build = m_report.build.emplace(obtain_products(setup));
  Checks& checks = m_report.verification.checks;
  if (!build.shard_summary.empty()) {
    m_report.verifies = true;
    return checks.push_back({"build", Verdict::not_verified, build.shard_summary,
                             "a build without build.shard finishes it, and is verified"});
  }
  if (stages.verify) {
    log::heading("Verify");
    if (stages.build && !m_prebuilt) {
      checks.push_back({.name = "build", .summary = build_summary(build)});
    }
    verify_build(verify_request(plan(), setup, build), plan().gpus, m_report.verification);
    return;
  }
  const BinaryScope scope{.store = plan().settings.store, .imports = plan().settings.imports};
  const Environment environment = setup.exports.environment();
  const BinaryRequest request{plan().settings.verify, scope, setup.toolchain, build, environment,
                              plan().python};
  if (!setup.toolchain.stubs.empty() && !build.wheels.empty()) {
    const TemporaryFolder unpacked;
    binaries_in_wheels(build.wheels, unpacked.path());
    checks.push_back(check_wheels(request, unpacked.path()));
  }
  if (!scope.imports.empty()) {
    checks.push_back(check_imports(request, plan().gpus));
  }
}

bool belongs_in_image(const Invocation& invocation, const Settings& settings) {
  return !settings.image.name.empty() && !invocation.environment.has(k_in_image_variable);
}

int run_in_image(const Invocation& invocation, const Settings& settings) {
  Plan plan(invocation, settings);
  return run_in_container(container_request(plan), plan.store);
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

void run_and_show(const Invocation& invocation, Report& report, const std::function<void()>& work) {
  const CommandsStopped stopped(invocation.environment);
  attempt(report, work);
  report.mask(invocation.secrets);
  show_report(report);
}

}  // namespace cudaci
