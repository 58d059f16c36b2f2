#include "toolchain/sources.hpp"

#include <fmt/format.h>

#include "packages/catalog.hpp"
#include "packages/platform.hpp"
#include "packages/support_limits.hpp"
#include "store/installer.hpp"
#include "toolchain/image_toolkit.hpp"
#include "toolchain/inspection.hpp"
#include "toolchain/python_toolkit.hpp"
#include "toolchain/pytorch.hpp"
#include "toolchain/system_toolkit.hpp"
#include "util/fingerprint.hpp"
#include "util/log.hpp"
namespace cudaci {
namespace {

PythonEnvironment python_of(const Plan& plan) { return {plan.python(), plan.environment()}; }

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
    // What a resolution brings has been checked by its packages' versions.
    if (component == nullptr || component->files.empty() ||
        (!toolkit.resolution.packages.empty() && plan.settings.source != "python")) {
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

/// A root of the environment's wheels, and of those packages of `resolution` that it has no wheel
/// for.
Toolkit adopt_wheels(const Plan& plan, Supply& supply, const PythonToolkit& installed,
                     const Resolution& resolution) {
  Toolkit toolkit{
      .source = "python", .cuda_version = resolution.cuda_version, .resolution = resolution};
  Packages added = resolution.packages;
  // Wheels lack the static runtime and the driver stub that CUDA 12's archive of the same
  // version has. Where both have a file, the environment's wins.
  std::erase_if(added, [&](const Package& each) {
    return installed.wheels.contains(each.component) &&
           (each.is_wheel() || each.component != "cudart");
  });
  RootLayout layout;
  installed.add_to(layout);
  if (!added.empty()) {
    install_packages(supply.store(), supply.registries(), added);
  }
  for (const auto& package : added) {
    layout.add_package(supply.store(), entry_of(package));
  }
  auto versions = versions_of(added);
  for (const auto& [name, wheel] : installed.wheels) {
    versions[name] = wheel.version.text();
  }
  layout.describe(resolution.cuda_version, versions);
  lay_out(toolkit, supply.store(), layout);
  toolkit.identity = short_fingerprint(entries_of(added));
  toolkit = describe_adopted(plan, toolkit, plan.python());
  versions.merge(toolkit.components);
  toolkit.components = versions;
  return toolkit;
}

Toolkit adopt_python(const Plan& plan, Supply& supply) {
  const PythonToolkit installed =
      read_python_toolkit(python_of(plan), plan.settings.components, asked_version(plan));
  return adopt_wheels(plan, supply, installed,
                      installed.missing ? supply.resolve(*installed.missing) : Resolution());
}

std::optional<TorchToolkit> torch_of(const Plan& plan) {
  const bool may_adopt =
      source_of(plan) == "auto" && plan.uses_torch() &&
      (!plan.settings.python.empty() || plan.environment().find_program("python3") ||
       !chosen_python("", plan.settings.project, plan.environment()).empty());
  return may_adopt ? TorchToolkit::read(python_of(plan)) : std::nullopt;
}

unsigned oldest_gpu(const Strings& spellings) {
  std::vector<unsigned> numbers;
  for (const auto& spelling : spellings) {
    numbers.push_back(Architecture::parse(spelling).value_or(Architecture()).target.number);
  }
  return numbers.empty() ? 0 : std::ranges::min(numbers);
}

Request registry_request(const Plan& plan, const std::optional<TorchToolkit>& torch) {
  Request request{asked_version(plan), source_of(plan), plan.settings.components};
  request.preferences.oldest_gpu = oldest_gpu(plan.settings.arch);
  if (torch) {
    request.preferences.cuda_version = torch->release.text();
    for (const auto& [name, wheel] : torch->wheels) {
      request.preferences.versions[name] =
          Specifier::parse("==" + wheel.version.text()).value_or(Specifier());
    }
  }
  return request;
}

/// PyTorch's wheels, less those that a constraint or the lock wants in another version.
PythonToolkit usable_wheels_of(const TorchToolkit& torch, const Request& request,
                               const Resolution& resolution, bool is_locked) {
  PythonToolkit usable{torch.release, torch.wheels};
  const Wanted wanted = with_needed(request.components);
  std::erase_if(usable.wheels, [&](const auto& entry) {
    const auto& [name, wheel] = entry;
    const auto pin = find_package(resolution.packages, name);
    return pin && ((is_locked && Version::of(pin->version) != wheel.version) ||
                   (wanted.contains(name) && !wanted.at(name).allows(wheel.version)));
  });
  return usable;
}

void warn_of_support_limits(const Request& request, const Resolution& resolution) {
  for (const auto& limit :
       support_limits(Version::of(resolution.cuda_version), request.preferences.oldest_gpu)) {
    const auto package = find_package(resolution.packages, limit.component);
    if (package && !limit.fitting.allows(Version::of(package->version))) {
      log::warn(
          "{0} {1} needs {2}, which CUDA {3} itself does not; for one that runs wherever this "
          "build does, ask for {0}{4} in `components`",
          limit.component, package->version, limit.need, resolution.cuda_version,
          limit.fitting.text());
    }
  }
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
  return registry_request(plan, torch_of(plan));
}

bool is_installed(const Store& store, const Resolution& resolution) {
  return store.has(root_entry(resolution.cuda_version, entries_of(resolution.packages)));
}

Toolkit install_toolkit(Supply& supply, const Resolution& resolution) {
  Toolkit toolkit{.source = resolution.source,
                  .cuda_version = resolution.cuda_version,
                  .resolution = resolution};
  toolkit.components = versions_of(resolution.packages);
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
  const auto torch = torch_of(plan);
  const Request request = registry_request(plan, torch);
  const Resolution resolution = supply.resolve(request);
  if (torch && !torch->wheels.empty() &&
      torch->release.first(2) == Version::of(resolution.cuda_version).first(2)) {
    const bool is_locked = supply.lock_file().find(request) != nullptr;
    return adopt_wheels(plan, supply, usable_wheels_of(*torch, request, resolution, is_locked),
                        resolution);
  }
  warn_of_support_limits(request, resolution);
  return install_toolkit(supply, resolution);
}

}  // namespace cudaci
