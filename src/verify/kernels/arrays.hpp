#pragma once

#include "model/kernel_spec.hpp"

namespace cudaci {

/// The .npy files of one launch.
struct CaseFolder {
  fs::path path;

  fs::path inputs() const { return path / "input"; }
  fs::path expected() const { return path / "expected"; }
  fs::path outputs() const { return path / "output"; }
  static fs::path array(const fs::path& folder, const std::string& name) {
    return folder / (name + ".npy");
  }
};

/// Writes each input, from the seed, its constant or its file. The same seed gives the same
/// values on every machine.
void write_inputs(const KernelCase& launch, unsigned seed, const fs::path& project,
                  const CaseFolder& folder);

/// Refuses, at `origin`, a file that is malformed or does not have the argument's shape.
void require_array(const fs::path& file, const KernelArgument& argument, const std::string& origin,
                   const std::string& shown_as);

/// A file's elements as the bytes of `type`.
std::string read_as(const fs::path& file, const ElementType& type);

}  // namespace cudaci
