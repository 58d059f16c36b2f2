#pragma once

#include "base/text/paths.hpp"

namespace cudaci {

/// What cuda-ci itself puts into a build folder.
struct BuildLayout {
  fs::path folder;

  /// The products of the last build.
  fs::path record() const { return folder / "cuda-ci-build.json"; }
  fs::path lock() const { return folder / ".cuda-ci-lock"; }
  fs::path cmake_definitions() const { return folder / "cuda-ci-definitions.cmake"; }
  /// The build folders of a Python package's backend.
  fs::path python() const { return folder / "cuda-ci-python"; }
  fs::path wheels() const { return folder / "cuda-ci-wheels"; }
  /// The code of `verify.kernels`.
  fs::path kernels() const { return folder / "cuda-ci-kernels"; }
  fs::path checks() const { return folder / "cuda-ci-checks"; }
  fs::path prebuilt() const { return folder / "cuda-ci-prebuilt"; }

  /// What one build leaves for the next.
  fs::path state() const { return folder / ".cuda-ci"; }
  fs::path ledger() const { return state() / "ledger.json"; }
  /// The outputs that the launcher has begun to make. It exists until the ledger has taken them.
  fs::path journal() const { return state() / "journal"; }
  /// Both exist until the ledger has taken a build's files: the paths that were not ours when it
  /// began, and a folder whose time becomes that of its death if it is killed.
  fs::path others_paths() const { return state() / "others"; }
  fs::path running() const { return state() / "running"; }
  fs::path kept_objects() const { return state() / "objects"; }
  fs::path set_aside() const { return state() / "set-aside"; }
  /// Earlier contents of files in the project that were set aside and then made anew.
  fs::path replaced() const { return state() / "replaced"; }
  /// The facts of all the last build's compiles, as they stood at its end.
  fs::path final_facts() const { return state() / "facts"; }
};

}  // namespace cudaci
