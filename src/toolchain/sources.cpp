#include "toolchain/sources.hpp"

#include <fmt/format.h>

#include "packages/catalog.hpp"
#include "packages/platform.hpp"
#include "store/installer.hpp"
#include "toolchain/image_toolkit.hpp"
#include "toolchain/inspection.hpp"
#include "toolchain/python_toolkit.hpp"
#include "toolchain/system_toolkit.hpp"
#include "util/fingerprint.hpp"
#include "util/log.hpp"
namespace cudaci {
namespace {

PythonEnvironment python_of(const Plan& plan) {
  return {find_python(plan.settings.python, plan.environment()), plan.environment()};
}

std::string asked_version(const Plan& plan) {
  return plan.settings.cuda_version == "torch" ? python_of(plan).torch_cuda_version().text()
                                               : plan.settings.cuda_version;
}

std::string source_of(const Plan& plan) {
  const Environment& environment = plan.environment();
  if (plan.settings.source != "auto" || !environment.has(k_in_image_variable)) {
    return plan.settings.source;
  }
  // A run-time image may set CUDA_HOME without having a compiler.
  const bool has_toolkit = environment.has("CUDA_HOME")
                               ? is_executable(environment.get("CUDA_HOME") + "/bin/nvcc")
                               : environment.find_program("nvcc").has_value();
  return has_toolkit ? "system" : "auto";
}

/// Refuses an adopted toolkit that is not what the settings ask for.
void check_adopted(const Plan& plan, const Toolkit& toolkit, const std::string& place) {
  const auto asked = Version::parse(asked_version(plan));
  // nvcc tells its own build number, not the release's third number.
  if (asked && !Version::of(toolkit.cuda_version)
                    .starts_with(asked->first(std::min<std::size_t>(asked->part_count(), 2)))) {
    throw unavailable(fmt::format("cuda-version is {}, but {} holds CUDA {}", asked->text(), place,
                                  toolkit.cuda_version),
                      "change or drop cuda-version, or use source: wheels or archives");
  }
  for (const auto& [name, versions] : with_needed(plan.settings.components)) {
    const Component* component = find_component(name);
    const auto found = toolkit.components.find(name);
    if (component == nullptr || component->files.empty()) {
      continue;
    }
    if (found == toolkit.components.end()) {
      throw unavailable(fmt::format("{} lacks {} ({})", place, name, component->files[0]),
                        "install it there, or use source: wheels or archives");
    }
    if (!versions.allows(Version::of(found->second))) {
      throw unavailable(fmt::format("{}{} is required, but {} has {}", name, versions.text(), place,
                                    found->second),
                        "upgrade it there, or use source: wheels or archives");
    }
  }
}

Toolkit describe_adopted(const Plan& plan, Toolkit toolkit, const std::string& place) {
  const Version nvcc = check_one_release(toolkit.root, plan.environment());
  toolkit.components = installed_components(toolkit.root, nvcc);
  if (toolkit.cuda_version.empty()) {
    toolkit.cuda_version = nvcc.first(2).text();
  }
  Strings fields{toolkit.source, toolkit.identity};
  for (const auto& [name, version] : toolkit.components) {
    append(fields, {name, version});
  }
  toolkit.identity = short_fingerprint(fields);
  check_adopted(plan, toolkit, place);
  return toolkit;
}

/// Publishes a root for files that are installed elsewhere, or partly so.
void lay_out(Toolkit& toolkit, const Store& store, const RootLayout& layout) {
  const std::string entry = root_entry(toolkit.source, {layout.identity()});
  store.hold(entry);
  toolkit.root = store.ensure(entry, [&](const fs::path& folder) { return layout.write(folder); });
}

Toolkit adopt_system(const Plan& plan, Supply& supply) {
  const fs::path home = locate_system_toolkit(plan.environment());
  const SystemToolkit system =
      read_system_toolkit(home, with_needed(plan.settings.components), plan.environment());
  Toolkit toolkit{.root = home, .source = "system"};
  if (!system.usable_in_place) {
    lay_out(toolkit, supply.store(), system.layout);
  }
  return describe_adopted(plan, toolkit, home);
}

Toolkit adopt_python(const Plan& plan, Supply& supply) {
  const PythonEnvironment python = python_of(plan);
  const PythonToolkit installed =
      read_python_toolkit(python, plan.settings.components, asked_version(plan));
  Toolkit toolkit{.source = "python"};
  RootLayout layout;
  installed.add_to(layout);
  if (installed.missing) {
    toolkit.resolution = supply.resolve(*installed.missing);
    toolkit.cuda_version = toolkit.resolution.cuda_version;
    Packages added = toolkit.resolution.packages;
    // Wheels lack the static runtime and the driver stub that CUDA 12's archive of the same
    // version has. Where both have a file, the environment's wins.
    std::erase_if(added, [&](const Package& each) {
      return installed.wheels.contains(each.component) &&
             (each.is_wheel() || each.component != "cudart");
    });
    install_packages(supply.store(), supply.registries(), added);
    for (const auto& package : added) {
      layout.add_package(supply.store(), entry_of(package));
    }
  }
  lay_out(toolkit, supply.store(), layout);
  toolkit = describe_adopted(plan, toolkit, python.python());
  for (const auto& package : toolkit.resolution.packages) {
    toolkit.components[package.component] = package.version;
  }
  for (const auto& [name, wheel] : installed.wheels) {
    toolkit.components[name] = wheel.version.text();
  }
  return toolkit;
}

Toolkit pull_container(const Plan& plan, Supply& supply) {
  const ImageName image =
      pinned_image("toolkit-image", plan.settings.toolkit_image, supply.lock_file());
  const std::string root = root_entry("image", {image.digest, Platform::host().name()});
  const Store& store = supply.store();
  store.hold(root);
  Toolkit toolkit{.root = store.path_of(root), .source = "container", .identity = image.digest};
  if (!store.has(root)) {
    RootLayout layout;
    layout.add_package(
        store, pull_image_toolkit(store, ImageRegistry(supply.http(), image, plan.environment())));
    store.ensure(root, [&](const fs::path& folder) { return layout.write(folder); });
  }
  return describe_adopted(plan, toolkit, image.text());
}

}  // namespace

std::optional<Request> request_of(const Plan& plan) {
  const std::string source = source_of(plan);
  if (source == "python") {
    return read_python_toolkit(python_of(plan), plan.settings.components, asked_version(plan))
        .missing;
  }
  if (is_one_of(source, {"system", "container"})) {
    return std::nullopt;
  }
  return Request{asked_version(plan), source, plan.settings.components};
}

bool is_installed(const Store& store, const Resolution& resolution) {
  return store.has(root_entry(resolution.cuda_version, entries_of(resolution.packages)));
}

Toolkit install_toolkit(Supply& supply, const Resolution& resolution) {
  Toolkit toolkit{.source = resolution.source,
                  .cuda_version = resolution.cuda_version,
                  .resolution = resolution};
  for (const auto& package : resolution.packages) {
    toolkit.components[package.component] = package.version;
  }
  toolkit.identity = short_fingerprint(entries_of(resolution.packages));
  toolkit.root =
      supply.store().path_of(supply.install_root(resolution.cuda_version, resolution.packages));
  return toolkit;
}

Toolkit obtain_toolkit(const Plan& plan, Supply& supply) {
  const std::string source = source_of(plan);
  if (source == "system") {
    return adopt_system(plan, supply);
  }
  if (source == "python") {
    return adopt_python(plan, supply);
  }
  if (source == "container") {
    return pull_container(plan, supply);
  }
  const Resolution resolution =
      supply.resolve({asked_version(plan), source, plan.settings.components});
  if (plan.stages.build) {
    check_glibc(Version::of(resolution.cuda_version), Platform::host().glibc);
  }
  return install_toolkit(supply, resolution);
}

}  // namespace cudaci
