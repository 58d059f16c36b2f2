#include "toolchain/sources/adoption.hpp"

#include "base/os/fingerprint.hpp"
#include "toolchain/inspection.hpp"
#include "toolchain/installer.hpp"
#include "toolchain/link_only.hpp"

namespace cudaci {
namespace {

/// Refuses an adopted toolkit that is not what the settings ask for.
void check_adopted(const ToolchainRequest& request, const Toolkit& toolkit,
                   const std::string& place) {
  const auto asked = Version::parse(request.asked_version());
  // nvcc tells its own build number, not the release's third number.
  if (asked && !toolkit.cuda_version.starts_with(
                   asked->first(std::min<std::size_t>(asked->part_count(), 2)))) {
    throw unavailable(fmt::format("cuda-version is {}, but {} holds CUDA {}", asked->text(), place,
                                  toolkit.cuda_version.text()),
                      "change or drop cuda-version, or use source: wheels or archives");
  }
  for (const auto& [name, versions] : with_needed(request.components)) {
    const Component* component = find_component(name);
    const auto found = toolkit.components.find(name);
    // What a resolution brings has been checked by its packages' versions.
    if (component == nullptr || component->files.empty() || request.source.installs ||
        !exists_in(name, toolkit.cuda_version)) {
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

}  // namespace

Toolkit describe_adopted(const ToolchainRequest& request, Toolkit toolkit,
                         const std::string& place) {
  const Version nvcc = check_one_release(toolkit.root, request.environment);
  toolkit.components = installed_components(toolkit.root, nvcc);
  if (toolkit.cuda_version.part_count() == 0) {
    toolkit.cuda_version = nvcc.first(2);
  }
  Strings fields{toolkit.source, toolkit.identity};
  for (const auto& [name, version] : toolkit.components) {
    append(fields, {name, version});
  }
  toolkit.identity = short_fingerprint(fields);
  check_adopted(request, toolkit, place);
  return toolkit;
}

void lay_out(Toolkit& toolkit, const Store& store, const RootLayout& layout) {
  const std::string entry = root_entry(toolkit.source, {layout.identity()});
  store.hold(entry);
  toolkit.root = store.ensure(entry, [&](const fs::path& folder) { return layout.write(folder); });
}

Toolkit adopt_wheels(const ToolchainRequest& request, const Store& store, Resolver& resolver,
                     const PythonToolkit& installed, const Resolution& resolution) {
  Toolkit toolkit{.source = "python",
                  .origin = Toolkit::Origin::python,
                  .cuda_version = Version::parse(resolution.cuda_version).value_or(Version()),
                  .resolution = resolution};
  Packages added = resolution.packages;
  // Wheels lack the static runtime and the driver stub that CUDA 12's archive of the same
  // version has. Where both have a file, the environment's wins.
  std::erase_if(added, [&](const Package& each) {
    return installed.wheels.contains(each.component) &&
           (each.is_wheel() || each.component != "cudart");
  });
  toolkit.identity = short_fingerprint(entries_of(added));
  toolkit.stubs = request.link_only ? mark_link_only(added, resolver.lock_file()) : Strings();
  RootLayout layout;
  installed.add_to(layout);
  if (!added.empty()) {
    install_packages(store, resolver.registries(), added);
  }
  for (const auto& package : added) {
    layout.add_package(store, entry_of(package));
  }
  auto versions = versions_of(added);
  for (const auto& [name, wheel] : installed.wheels) {
    versions[name] = wheel.version.text();
  }
  layout.describe(resolution.cuda_version, versions);
  lay_out(toolkit, store, layout);
  toolkit = describe_adopted(request, toolkit, request.python.interpreter());
  versions.merge(toolkit.components);
  toolkit.components = versions;
  return toolkit;
}

}  // namespace cudaci
