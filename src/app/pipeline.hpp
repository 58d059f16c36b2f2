#pragma once

#include "app/plan.hpp"
#include "report/report.hpp"

namespace cudaci {

/// Keeps other runs out of a build folder, which it makes. It waits for one that is in there.
class BuildFolderLock {
 public:
  BuildFolderLock(const fs::path& folder, const Store& store, const Environment& environment);

 private:
  std::vector<FileLock> m_locks;
};

/// The way through the stages, for the commands and the action alike.
class Pipeline {
 public:
  Pipeline(const Invocation& invocation, Settings settings, Stages stages, Report& report);

  Plan& plan() { return *m_plan; }

  /// The settings that hold from here on. Where the project has no config, a bundle's is read.
  const Settings& settle_settings();
  /// False if a GPU is required and there is none, in which case nothing is worth starting.
  bool gpu_allows_start();
  const Setup& set_up();
  /// If that calls a link-only stub, it is done again with the real libraries.
  void build_and_verify();

 private:
  void run_stages();
  void lock_build_folder();
  void fetch_prebuilt_once();
  Toolchain obtain_toolchain();
  Products obtain_products(const Setup& setup);

  Report& m_report;
  std::unique_ptr<Plan> m_plan;
  std::optional<BuildFolderLock> m_lock;
  std::optional<Prebuilt> m_prebuilt;
};

/// True if `image` is set, and this is not yet its inside.
bool belongs_in_image(const Invocation& invocation, const Settings& settings);
/// Starts cuda-ci there in the same way, and gives its status.
int run_in_image(const Invocation& invocation, const Settings& settings);

/// Runs `work` unless the report has an error, and turns what it throws into that.
void attempt(Report& report, const std::function<void()>& work);
/// The same, and then shows the report.
void run_and_show(const Invocation& invocation, Report& report, const std::function<void()>& work);

}  // namespace cudaci
