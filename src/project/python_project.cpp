#include "project/python_project.hpp"

#include "base/formats/json.hpp"
#include "base/formats/toml.hpp"
#include "base/os/files.hpp"
#include "model/package.hpp"

namespace cudaci {

PythonProject PythonProject::read(const fs::path& project) {
  const Json pyproject = read_toml_file(project / "pyproject.toml");
  const Json& system = member(pyproject, "build-system");
  PythonProject python{text_member(system, "build-backend"), texts_member(system, "backend-path"),
                       texts_member(system, "requires")};
  const auto require = [&](const char* package) {
    if (!lists_package(python.build_requirements, package)) {
      python.build_requirements.emplace_back(package);
    }
  };
  if (python.backend.empty()) {
    require("setuptools");
  }
  if (contains(text_of(project / "setup.py"), "torch.utils")) {
    require("torch");
  }
  python.uses_torch =
      lists_package(python.build_requirements, "torch") ||
      lists_package(texts_member(member(pyproject, "project"), "dependencies"), "torch");
  return python;
}

bool lists_package(const Strings& requirements, std::string_view package) {
  return std::ranges::any_of(requirements,
                             [&](const auto& each) { return required_package(each) == package; });
}

std::string required_package(std::string_view requirement) {
  return normalize_package_name(before_any(trim(requirement), " [(<>=!~@;"));
}

}  // namespace cudaci
