#include "toolchain/sources/python_toolkit.hpp"

#include "model/catalog.hpp"

namespace cudaci {
namespace {

/// The CUDA major that a wheel's name ends in, as in "-cu12"; 0 if it has none.
std::uint64_t major_in_name(const std::string& package) {
  const std::size_t at = package.rfind("-cu");
  return at == std::string::npos ? 0 : number_or_zero(package.substr(at + 3));
}

bool is_placeholder(const InstalledWheel& wheel) { return wheel.version.starts_with({0, 0}); }

Version runtime_version(const PythonEnvironment& python, const std::string& cuda_version) {
  std::optional<Version> best;
  const auto asked = Version::parse(cuda_version);
  for (const auto& [package, wheel] : python.wheels()) {
    if (component_of_wheel(package) != "cudart" || is_placeholder(wheel)) {
      continue;
    }
    // Of two runtimes, the one that was asked for, else the newer.
    const auto rank = [&](const Version& version) {
      return std::pair(asked && asked->part(0) == version.part(0), version);
    };
    if (!best || rank(wheel.version) > rank(*best)) {
      best = wheel.version;
    }
  }
  if (!best) {
    throw unavailable(fmt::format("source is python, but {} has no NVIDIA CUDA runtime wheel",
                                  python.python().string()),
                      "install your framework's CUDA build first, set python to its environment, "
                      "or use source: auto");
  }
  return *best;
}

void check_one_release(const PythonToolkit& toolkit) {
  Strings parts;
  bool mixed = false;
  for (const char* name : {"nvcc", "nvvm", "crt", "cudart"}) {
    const auto found = toolkit.wheels.find(name);
    if (found == toolkit.wheels.end()) {
      continue;
    }
    parts.push_back(found->second.package + " " + found->second.version.text());
    mixed = mixed || found->second.version.first(2) != toolkit.release;
  }
  if (mixed) {
    throw unavailable(
        fmt::format("{} mixes CUDA releases: {}",
                    toolkit.wheels.at("cudart").info.parent_path().string(), join(parts, ", ")),
        fmt::format("pip install \"cuda-toolkit[nvcc,nvvm,crt,cudart]=={}.*\", or uninstall the "
                    "compiler's wheels and cuda-ci adds matching ones",
                    toolkit.release.text()));
  }
}

}  // namespace

void PythonToolkit::add_to(RootLayout& layout) const {
  for (const auto& [component, wheel] : wheels) {
    for (const auto& file : wheel.files()) {
      const std::string place = place_in_root(file);
      const fs::path source = wheel.info.parent_path() / file;
      if (!place.empty() && is_file(source)) {
        layout.add_adopted(place, source);
      }
    }
  }
}

std::map<std::string, InstalledWheel> nvidia_wheels(const PythonEnvironment& python,
                                                    const Version& release) {
  std::map<std::string, InstalledWheel> wheels;
  // Up to CUDA 12 every wheel has the major in its name, and the compiler's holds no nvcc.
  const bool has_compiler_wheels = default_source(release) == PackageKind::wheels;
  for (const auto& [package, wheel] : python.wheels()) {
    const std::string name = component_of_wheel(package);
    const Component* component = find_component(name);
    const std::uint64_t major = major_in_name(package);
    const bool fits =
        major == release.part(0) || (major == 0 && has_compiler_wheels && component != nullptr &&
                                     component->kind != Component::Kind::separate);
    const bool is_nvidias = component != nullptr && package.starts_with(component->wheel);
    if (is_nvidias && fits && !is_placeholder(wheel) && (has_compiler_wheels || name != "nvcc")) {
      wheels[name] = wheel;
    }
  }
  return wheels;
}

PythonToolkit read_python_toolkit(const PythonEnvironment& python, const Wanted& wanted,
                                  const std::string& cuda_version) {
  const Version runtime = runtime_version(python, cuda_version);
  PythonToolkit toolkit{runtime.first(2), nvidia_wheels(python, runtime)};
  check_one_release(toolkit);

  Request request{.cuda_version = toolkit.release.text()};
  for (const auto& [name, versions] : with_needed(wanted)) {
    const auto found = toolkit.wheels.find(name);
    if (found == toolkit.wheels.end()) {
      request.components[name] = versions;
    } else if (!versions.allows(found->second.version)) {
      throw unavailable(
          fmt::format("{}{} is required, but {} is {}", name, versions.text(),
                      found->second.info.string(), found->second.version.text()),
          fmt::format("pip install \"{}{}\"", found->second.package, versions.text()));
    }
  }
  if (!request.components.empty()) {
    request.components["cudart"] =
        Specifier::parse("==" + runtime.first(3).text() + ".*").value_or(Specifier());
    toolkit.missing = request;
  }
  return toolkit;
}

}  // namespace cudaci
