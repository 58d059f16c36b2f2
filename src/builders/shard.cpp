#include "builders/shard.hpp"

#include <queue>

#include "base/os/log.hpp"
#include "base/os/parallel.hpp"
#include "builders/diagnostics.hpp"
#include "compiler/deferral.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

/// A file's headers cost as much as this many bytes of its own, and nvcc takes several times as
/// long.
double guessed_weight(const Workload& work) {
  constexpr double headers = 50'000;
  return (static_cast<double>(work.bytes) + headers) * (work.is_nvcc ? 4 : 1);
}

/// CMake links CUDA targets with the host compiler's own path. The definition leaves its cache
/// again.
std::string cmake_links_through(const fs::path& launcher, const fs::path& scratch) {
  const fs::path script = scratch / "links.cmake";
  write_file(script, fmt::format("set_property(GLOBAL PROPERTY RULE_LAUNCH_LINK "
                                 "[[{}]])\nunset(CMAKE_PROJECT_INCLUDE_BEFORE CACHE)\n",
                                 shell_quote(launcher.native())));
  return "-DCMAKE_PROJECT_INCLUDE_BEFORE=" + script.string();
}

/// Also the archives and copies that were made of them.
void remove_placeholders(const Deferrals& deferrals, const BuildRunner& runner) {
  Paths files = deferrals.placeholders();
  append(files, project_files(runner.project(), {runner.request.store, runner.folder()}));
  append(files, list_tree(runner.folder()));
  for (const auto& file : files) {
    if (!deferrals.ids_in(file).empty()) {
      remove_tree(file);
    }
  }
  remove_tree(runner.folder() / "cuda-ci-wheels");
}

/// Returns why the build stopped early; empty if it came to its end.
std::string list_compiles(const BuildSystem& system, BuildRunner runner,
                          const Deferrals& deferrals) {
  for (runner.starts_afresh = true;; runner.starts_afresh = false) {
    std::string problem;
    try {
      Products unused;
      system.build(runner, unused);
    } catch (const Error& error) {
      if (deferrals.placeholders().empty() || dynamic_cast<const OutOfTime*>(&error) != nullptr) {
        remove_placeholders(deferrals, runner);
        throw;
      }
      problem = error.what();
    }
    remove_placeholders(deferrals, runner);
    if (!deferrals.mark_needed()) {
      return problem;
    }
    log::info("The build runs a program of its own, which every shard therefore compiles");
  }
}

class ShareCompiler {
 public:
  ShareCompiler(const BuildRunner& runner, fs::path launcher, std::size_t count)
      : m_runner(runner),
        m_launcher(std::move(launcher)),
        m_count(count),
        m_cause(runner.toolchain, runner.request.components) {}

  /// From many threads.
  void compile(const DeferredCompile& deferred, const std::string& name) {
    Strings command{m_launcher};
    append(command, deferred.command);
    make_folders(fs::path(deferred.output).parent_path());
    // With build isolation, pip has removed its folders by now.
    const bool is_reachable = is_folder(deferred.environment.folder()) && is_file(deferred.source);
    const CapturedOutput output =
        is_reachable ? m_runner.processes.capture(
                           m_runner.within_time_limit({command, deferred.environment}))
                     : CapturedOutput();
    remove_tree(deferred.output);
    const std::scoped_lock lock(m_mutex);
    if (output.status.timed_out) {
      throw OutOfTime(fmt::format("{}/{}", m_done, m_count));
    }
    log::info("[{}/{}] {}{}", ++m_done, m_count, name,
              is_reachable ? "" : " is gone, and is left to the final build");
    for_each_line(output.out + output.err, [&](std::string_view line) {
      m_runner.show(line);
      m_cause.read(line);
    });
    if (!output.status.ok()) {
      m_failed.push_back(name);
    }
  }

  void judge(bool may_lack_inputs) const {
    if (m_failed.empty()) {
      return;
    }
    const std::string problem =
        fmt::format("{} did not compile: {}", m_failed[0], m_cause.first_error());
    if (!may_lack_inputs) {
      throw failure(problem, m_cause.hint());
    }
    log::warn("{}; it may need a step that only the final build takes", problem);
  }

 private:
  const BuildRunner& m_runner;
  fs::path m_launcher;
  std::size_t m_count;
  std::mutex m_mutex;
  std::size_t m_done = 0;
  FailureCause m_cause;
  Strings m_failed;
};

}  // namespace

Strings share_of(std::vector<Workload> all, const Shard& shard) {
  // First, so that the sums below round alike on every machine.
  std::ranges::sort(all, {}, &Workload::id);
  double known_seconds = 0;
  double known_weight = 0;
  for (const auto& work : all) {
    known_seconds += work.seconds;
    known_weight += work.seconds > 0 ? guessed_weight(work) : 0;
  }
  for (auto& work : all) {
    if (work.seconds <= 0) {
      work.seconds = guessed_weight(work) * (known_weight > 0 ? known_seconds / known_weight : 1);
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Workload::seconds);
  using Load = std::pair<double, unsigned>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  for (unsigned index = 1; index <= shard.count; ++index) {
    lightest.emplace(0, index);
  }
  Strings share;
  for (const auto& work : all) {
    const auto [seconds, index] = lightest.top();
    lightest.pop();
    lightest.emplace(seconds + work.seconds, index);
    if (index == shard.index) {
      share.push_back(work.id);
    }
  }
  return share;
}

std::string build_shard(const BuildSystem& system, const BuildRunner& runner,
                        const fs::path& launcher, const BuildHistory& history) {
  const Shard shard = runner.options().shard.value_or(Shard());
  const TemporaryFolder scratch;
  const Deferrals deferrals(scratch.path());
  deferrals.start();
  BuildRunner lister = runner;
  lister.listing_definition = cmake_links_through(launcher, scratch.path());
  lister.environment =
      runner.environment.with({{k_deferrals_variable, scratch.path()},
                               {"MAKEFLAGS", runner.environment.get("MAKEFLAGS") + " -k"},
                               {"CMAKE_ARGS", shell_quote(lister.listing_definition) + " " +
                                                  runner.environment.get("CMAKE_ARGS")},
                               {"SKBUILD_INSTALL_STRIP", "false"}});
  log::info("Listing the build's compiles, without running them");
  const std::string stop = list_compiles(system, lister, deferrals);
  if (!stop.empty()) {
    log::info(
        "Without its objects the build ends early, so any later compile is left to the final "
        "build: {}",
        stop);
  }

  std::vector<Workload> all;
  for (const auto& id : deferrals.noted()) {
    const DeferredCompile compile = deferrals.read(id);
    if (!deferrals.is_needed(id)) {
      all.push_back({id, is_file(compile.source) ? fs::file_size(compile.source) : 0,
                     compile.is_nvcc, history.seconds_of(compile.source)});
    }
  }
  if (all.empty()) {
    log::warn("the build has no compile that the cache can hold, so shards save nothing");
  }
  const Strings share = share_of(all, shard);
  ShareCompiler compiler(runner, launcher, share.size());
  parallel_for(share.size(), runner.jobs, [&](std::size_t i) {
    const DeferredCompile compile = deferrals.read(share[i]);
    compiler.compile(compile, history.name_of(compile.source));
  });
  compiler.judge(!stop.empty() || runner.options().isolation);
  return fmt::format("shard {}/{} compiled {} of {} files into the cache", shard.index, shard.count,
                     share.size(), all.size());
}

}  // namespace cudaci
