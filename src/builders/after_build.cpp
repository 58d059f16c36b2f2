#include "builders/after_build.hpp"

#include "base/os/fingerprint.hpp"
#include "base/os/log.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

/// By path, with the change stamp of each.
std::map<fs::path, std::string> wheels_around(const BuildRunner& runner) {
  Paths files = project_files(runner.project(), {runner.request.store, runner.folder()});
  append(files, project_files(runner.folder(), {runner.layout().python()}));
  std::map<fs::path, std::string> wheels;
  for (const auto& file : files) {
    if (file.extension() == ".whl" && is_file(file)) {
      wheels[file] = change_stamp(file);
    }
  }
  return wheels;
}

std::string package_of(const fs::path& wheel) {
  return normalize_package_name(before_any(wheel.filename().native(), "-"));
}

}  // namespace

void run_after_build(const BuildRunner& runner, Products& output) {
  if (runner.options().after.empty()) {
    return;
  }
  const auto before = wheels_around(runner);
  const fs::path built = runner.layout().wheels();
  runner.run_scripts("build.after", runner.options().after, {{"CUDA_CI_WHEELS", built}});

  // Of one package's, the last that was written: a command may repair it, and the next move it.
  std::map<std::string, fs::path> latest;
  for (const auto& wheel : output.wheels) {
    if (is_file(wheel)) {
      latest[package_of(wheel)] = wheel;
    }
  }
  for (const auto& [wheel, stamp] : wheels_around(runner)) {
    if (!before.contains(wheel) || before.at(wheel) != stamp) {
      fs::path& chosen = latest.try_emplace(package_of(wheel), wheel).first->second;
      const bool is_untouched =
          before.contains(chosen) && before.at(chosen) == change_stamp(chosen);
      if (is_untouched || fs::last_write_time(wheel) > fs::last_write_time(chosen)) {
        chosen = wheel;
      }
    }
  }
  if (latest.empty() && !output.wheels.empty()) {
    throw failure("build.after left no wheel in the project or the build folder",
                  "write it to $CUDA_CI_WHEELS");
  }
  output.wheels.clear();
  for (const auto& [package, wheel] : latest) {
    log::info("The checks take {}", wheel.string());
    output.wheels.push_back(wheel);
  }
  std::erase_if(output.binaries, [](const fs::path& path) { return !is_file(path); });
}

}  // namespace cudaci
