#include "toolchain/python_environment.hpp"

#include <fmt/format.h>

#include "packages/wheel_name.hpp"
#include "util/process.hpp"

namespace cudaci {

Strings InstalledWheel::files() const {
  Strings paths;
  // RECORD is CSV: path, hash, size.
  for_each_line(read_file_if_present(info / "RECORD").value_or(""), [&](std::string_view line) {
    paths.emplace_back(line.starts_with('"') ? before_any(line.substr(1), "\"")
                                             : before_any(line, ",\r"));
  });
  std::erase_if(paths, [](const std::string& path) {
    return path.empty() || starts_with_any(path, {"..", "/"});
  });
  return paths;
}

PythonEnvironment::PythonEnvironment(const fs::path& python, const Environment& environment)
    : m_python(python) {
  const CapturedOutput answer =
      capture({{python, "-c", "import sys; print(*sys.path, sep='\\n')"}, environment});
  if (!answer.status.ok()) {
    throw unavailable(fmt::format("{} does not run: {}", python.string(), trim(answer.err)),
                      "set python to a working interpreter");
  }
  for (const auto& folder : split(answer.out, "\n")) {
    m_folders.emplace_back(folder);
    for (const auto& entry : list_folder(folder)) {
      const std::string stem = entry.stem();
      const auto version =
          entry.extension() == ".dist-info" ? Version::parse(after(stem, "-")) : std::nullopt;
      const std::string package = normalize_package_name(before_any(stem, "-"));
      if (version) {
        m_wheels.try_emplace(package, InstalledWheel{package, *version, entry});
      }
    }
  }
}

Version PythonEnvironment::torch_cuda_version() const {
  const auto folder = std::ranges::find_if(
      m_folders, [](const fs::path& each) { return is_file(each / "torch/version.py"); });
  if (folder == m_folders.end()) {
    throw unavailable(
        fmt::format("cuda-version is torch, but {} has no PyTorch", m_python.string()),
        "install torch first, or set python to the environment that has it");
  }
  std::optional<Version> cuda;
  // cuda: Optional[str] = '13.0'
  for_each_line(read_file(*folder / "torch/version.py"), [&](std::string_view line) {
    if (before_any(line, ": =") == "cuda") {
      cuda = Version::parse(join(split(after(line, "="), "'\" "), ""));
    }
  });
  if (!cuda) {
    throw unavailable(
        fmt::format("cuda-version is torch, but the PyTorch in {} was built without CUDA",
                    folder->string()),
        "install a CUDA build of torch, or name a cuda-version");
  }
  const auto meta = m_wheels.find("cuda-toolkit");
  return meta != m_wheels.end() && meta->second.version.starts_with(*cuda)
             ? meta->second.version.first(3)
             : *cuda;
}

fs::path find_python(const std::string& setting, const Environment& environment) {
  std::string name = setting;
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (name.empty() && is_file(environment.get(variable) + "/bin/python") &&
        environment.has(variable)) {
      name = environment.get(variable);
    }
  }
  if (name.empty()) {
    name = "python3";
  }
  if (is_file(name + "/bin/python")) {
    name += "/bin/python";
  }
  if (Version::parse(name)) {
    name = "python" + name;
  }
  // Links stay as they are: a virtual environment is known by the path of its python.
  const auto python = environment.find_program(name);
  if (!python) {
    throw unavailable(fmt::format("cannot find the Python '{}'", name),
                      "set python to an interpreter or to an environment's folder");
  }
  return python->lexically_normal();
}

}  // namespace cudaci
