#pragma once

#include "builders/build_runner.hpp"

namespace cudaci {

/// What installs into a Python: its pip if it has one, else uv.
class Installer {
 public:
  explicit Installer(const BuildRunner& runner);

  bool is_uv() const { return m_is_uv; }
  /// The words before the requirements or wheels.
  Strings install_command() const;

 private:
  fs::path m_python;
  bool m_is_uv = false;
};

/// Those of `requirements` that apply to this Python and that it does not meet.
Strings unmet_requirements(const Strings& requirements, const PythonEnvironment& python);

/// What the wheel's build needs in its Python; nothing if the build is isolated.
Strings build_requirements(const BuildRequest& request);

/// Installs what is unmet. An installed framework is never replaced, since it is the user's choice
/// of what to build against.
void install_requirements(const BuildRunner& runner, const Strings& requirements);

/// Makes the Python ready for a wheel's build: syncs uv.lock, makes a .venv where python3 is the
/// distribution's, and installs the build's requirements. It comes before the toolchain, whose
/// release may follow the framework's.
void prepare_python(const BuildRunner& runner);

/// Installs wheels into the chosen Python, in place of any that it has of the same projects.
void install_wheels(const BuildRunner& runner, const Paths& wheels);

}  // namespace cudaci
