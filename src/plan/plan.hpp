#pragma once

#include "plan/machine.hpp"
namespace cudaci {

struct Stages {
  bool build = false;
  bool verify = false;
};

/// The settings joined with what the machine and the project are. Every stage reads it.
struct Plan {
  Settings settings;
  Machine machine;
  Stages stages;
  /// Never "auto" if a stage needs it.
  std::string build_system;
  /// The file or setting that it was picked by.
  std::string build_system_cause;
  /// The checkout's root, or else the project.
  fs::path source_root;
  /// The flags with which a command repeats a part of this run.
  Strings repeat_arguments;

  /// The interpreter for the project; see find_python.
  fs::path python() const;
  /// See likely_package_folders.
  Paths package_folders() const;
  /// Whether the project is a Python package that builds against PyTorch or runs beside it.
  bool uses_torch() const;

  const Environment& environment() const { return machine.environment(); }
};

/// Refuses, before anything is downloaded, a project that the stages cannot work on.
Plan make_plan(Settings settings, const Environment& environment, Stages stages);

/// The build system that a project's files call for, and the file; empty if none does.
std::pair<std::string, std::string> detect_build_system(const fs::path& project);

}  // namespace cudaci
