#pragma once

#include "build/folder_lock.hpp"
#include "build/prebuilt.hpp"
#include "cli/command_line.hpp"
#include "report/report.hpp"
namespace cudaci {

/// The way through the stages, for the commands and the action alike.
class Pipeline {
 public:
  /// `stages` is what the command goes through; without it, the setting decides.
  Pipeline(const CommandLine& line, Settings settings, std::optional<Stages> stages,
           Report& report);

  const Plan& plan() const { return *m_plan; }
  Supply& supply() { return *m_supply; }

  /// The settings that hold from here on. Where the project has no config, a bundle's is read.
  const Settings& settle_settings();
  /// False if a GPU is required and there is none, in which case nothing is worth starting.
  bool gpu_allows_start();
  const Setup& set_up();
  void build_and_verify();

 private:
  void make(Settings settings);
  void lock_build_folder();
  void fetch_prebuilt_once();

  const CommandLine& m_line;
  Stages m_stages;
  Report& m_report;
  std::optional<Plan> m_plan;
  std::optional<Supply> m_supply;
  std::optional<BuildFolderLock> m_lock;
  std::optional<Prebuilt> m_prebuilt;
};

/// True if `image` is set, and this is not yet its inside.
bool belongs_in_image(const Settings& settings);
/// If so, runs the command line there and gives its status.
std::optional<int> run_in_image_if_set(const CommandLine& line, const Settings& settings);

/// Runs `work` unless the report has an error, and turns what it throws into that.
void attempt(Report& report, const std::function<void()>& work);
/// The same, and then shows the report.
void run_and_show(Report& report, const std::function<void()>& work);
/// Writes the JUnit file and GitHub's annotations and summary.
void publish(const Report& report, const Settings& settings);

}  // namespace cudaci
