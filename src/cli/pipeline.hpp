#pragma once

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

  /// False if a GPU is required and there is none, in which case nothing is worth starting.
  bool gpu_allows_start();
  const Setup& set_up();
  void build_and_verify();

 private:
  void make(Settings settings);

  const CommandLine& m_line;
  Stages m_stages;
  Report& m_report;
  std::optional<Plan> m_plan;
  std::optional<Supply> m_supply;
  std::optional<Prebuilt> m_prebuilt;
};

/// If `image` is set and this is not yet its inside, runs the command line there and gives its
/// status.
std::optional<int> run_in_image_if_set(const CommandLine& line, const Settings& settings);

/// Runs `work`, turns what it throws into the report's error, and shows the report.
void run_and_show(Report& report, const std::function<void()>& work);
/// Writes the JUnit file and GitHub's annotations and summary.
void publish(const Report& report, const Settings& settings);

}  // namespace cudaci
