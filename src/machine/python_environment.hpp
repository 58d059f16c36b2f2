#pragma once

#include "base/os/environment.hpp"
#include "model/version.hpp"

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
  const Version& version() const { return m_version; }
  /// Whether it belongs to the distribution, so that pip refuses to install into it (PEP 668).
  bool is_externally_managed() const { return m_is_externally_managed; }
  /// Where it looks for packages.
  const Paths& folders() const { return m_folders; }
  /// By normalised name.
  const std::map<std::string, InstalledWheel>& wheels() const { return m_wheels; }
  bool has_torch_with_cuda() const;
  /// The CUDA version that the installed PyTorch was built with, as exactly as it tells.
  Version torch_cuda_version() const;

 private:
  fs::path m_python;
  Version m_version;
  bool m_is_externally_managed = false;
  Paths m_folders;
  std::map<std::string, InstalledWheel> m_wheels;
};

/// Finds the Python for the project in the folder of `environment`.
struct PythonChoice {
  /// The setting `python`.
  std::string setting;
  Environment environment;

  /// The project's .venv. That belongs to the host, so inside an image it is another folder.
  fs::path project_environment() const;
  /// The user's choice: the setting, else the active virtual environment, else the project's .venv,
  /// else the active conda environment. Empty if there is none.
  std::string chosen() const;
  /// The interpreter of that, else python3.
  fs::path interpreter() const;
  PythonEnvironment inspect() const { return {interpreter(), environment}; }
  /// Where that is likely to find packages, as far as files tell. It is not started, since that
  /// would take as long as all of a warm set-up. Empty if there is no such interpreter.
  Paths likely_package_folders() const;
};

}  // namespace cudaci
