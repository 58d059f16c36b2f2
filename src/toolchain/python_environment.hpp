#pragma once

#include <map>
#include <optional>

#include "packages/version.hpp"
#include "util/environment.hpp"

namespace cudaci {

/// A distribution that is installed in a Python environment.
struct InstalledWheel {
  std::string package;
  Version version;
  /// Its .dist-info folder.
  fs::path info;

  /// Its files, relative to the site-packages folder that holds `info`.
  Strings files() const;
};

/// A Python environment, read from its files: nothing in it is imported or changed.
class PythonEnvironment {
 public:
  PythonEnvironment(const fs::path& python, const Environment& environment);

  const fs::path& python() const { return m_python; }
  /// Where it looks for packages.
  const Paths& folders() const { return m_folders; }
  /// By normalised name.
  const std::map<std::string, InstalledWheel>& wheels() const { return m_wheels; }
  /// The CUDA version that the installed PyTorch was built with, as exactly as it tells.
  Version torch_cuda_version() const;

 private:
  fs::path m_python;
  Paths m_folders;
  std::map<std::string, InstalledWheel> m_wheels;
};

/// The program that the `python` setting names (a program or an environment's folder), else the
/// active environment's, else python3.
fs::path find_python(const std::string& setting, const Environment& environment);

}  // namespace cudaci
