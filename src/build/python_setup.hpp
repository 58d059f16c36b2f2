#pragma once

#include "plan/plan.hpp"
#include "toolchain/python_environment.hpp"

namespace cudaci {

/// What installs into a Python: its pip if it has one, else uv.
class Installer {
 public:
  explicit Installer(const Plan& plan);

  bool is_uv() const { return m_is_uv; }
  /// The words before the requirements or wheels.
  Strings install_command() const;
  /// The index, by variable, since its address may hold a password.
  const Variables& variables() const { return m_variables; }

 private:
  fs::path m_python;
  bool m_is_uv = false;
  Variables m_variables;
};

/// Those of `requirements` that apply to this Python and that it does not meet.
Strings unmet_requirements(const Strings& requirements, const PythonEnvironment& python);

/// What the wheel's build needs in its Python; nothing if the build is isolated.
Strings build_requirements(const Plan& plan);

/// Installs what is unmet. An installed framework is never replaced, since it is the user's choice
/// of what to build against.
void install_requirements(const Plan& plan, const Strings& requirements);

/// Makes the Python ready for a wheel's build: syncs uv.lock, makes a .venv where python3 is the
/// distribution's, and installs the build's requirements. It comes before the toolchain, whose
/// release may follow the framework's.
void prepare_python(const Plan& plan);

}  // namespace cudaci
