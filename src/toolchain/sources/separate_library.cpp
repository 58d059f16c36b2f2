#include "toolchain/sources/separate_library.hpp"

#include "base/os/log.hpp"
#include "launcher/protocol/protocol.hpp"
#include "toolchain/inspection.hpp"
#include "toolchain/sources/source.hpp"

namespace cudaci {
namespace {

/// The entries of a folder whose names start with `prefix`, in any letter case.
Paths entries_named(const fs::path& folder, const std::string& prefix) {
  Paths entries = list_folder(folder);
  std::erase_if(entries, [&](const fs::path& path) {
    return !lowercase(path.filename().native()).starts_with(lowercase(prefix));
  });
  return entries;
}

Paths libraries_in(const fs::path& folder, const Component& component) {
  return entries_named(folder, "lib" + component.library + ".so");
}

std::optional<LibraryInstall> install_under(const fs::path& prefix, const Component& component) {
  const std::string multiarch = host_platform().machine + "-linux-gnu";
  const Paths includes{prefix / "include", prefix / "include" / multiarch};
  const Paths libs{prefix / "lib64", prefix / "lib", prefix / "lib" / multiarch};
  const auto include = std::ranges::find_if(includes, [&](const fs::path& folder) {
    return header_version(component, folder).has_value();
  });
  if (include == includes.end()) {
    return std::nullopt;
  }
  const auto lib = std::ranges::find_if(
      libs, [&](const fs::path& folder) { return !libraries_in(folder, component).empty(); });
  return lib == libs.end() ? std::nullopt
                           : std::optional(LibraryInstall{&component, *include, *lib});
}

Paths prefixes_to_search(const Component& component, const fs::path& toolkit,
                         const Environment& environment) {
  Paths prefixes;
  for (const char* suffix : {"_HOME", "_PATH", "_ROOT"}) {
    const std::string variable = uppercase(component.name) + suffix;
    if (!environment.has(variable)) {
      continue;
    }
    prefixes.push_back(environment.path(variable));
    if (!install_under(prefixes.back(), component)) {
      log::warn("{} is {}, which has no {} header and library; looking elsewhere", variable,
                environment.get(variable), component.name);
    }
  }
  const fs::path sdk_libraries = toolkit.parent_path().parent_path() / "comm_libs";
  append(prefixes, {toolkit, toolkit / "targets" / host_platform().target_folder()});
  if (is_folder(sdk_libraries)) {
    append(prefixes,
           {sdk_libraries / toolkit.filename() / component.name, sdk_libraries / component.name});
  }
  append(prefixes, {"/usr/local", "/usr"});
  return prefixes;
}

void check_versions(const LibraryInstall& install, const Specifier& versions) {
  const Component& component = *install.component;
  const Version declared = header_version(component, install.include).value_or(Version());
  const fs::path header = install.include / component.version_macros[0];
  const fs::path library = libraries_in(install.lib, component).front();
  const std::string variable = uppercase(component.name) + "_HOME";
  if (const auto actual = library_version(component, library);
      actual &&
      !declared.starts_with(actual->first(std::min<std::size_t>(actual->part_count(), 3)))) {
    throw unavailable(fmt::format("{} is {} {}, but {} is {}", header.string(), component.name,
                                  declared.text(), real_path(library).string(), actual->text()),
                      fmt::format("reinstall {} so that both match, or set {} to a whole install",
                                  component.name, variable));
  }
  if (!versions.allows(declared)) {
    throw unavailable(
        fmt::format("{}{} is required, but {} is {}", component.name, versions.text(),
                    header.string(), declared.text()),
        fmt::format("install a version that fits and set {} to it, or use source: auto", variable));
  }
}

}  // namespace

void LibraryInstall::add_to(RootLayout& layout) const {
  Paths headers = entries_named(include, component->name);
  // NVSHMEM keeps further headers in folders with general names.
  if (component->name == "nvshmem" && include != "/usr/include") {
    headers = list_folder(include);
  }
  for (const auto& header : headers) {
    const std::string place = "include/" + header.filename().string();
    if (is_folder(header)) {
      layout.add_adopted_folder(place, header);
    } else {
      layout.add_adopted(place, header);
    }
  }
  for (const auto& library : entries_named(lib, "lib" + component->name)) {
    layout.add_adopted("lib/" + library.filename().string(), library);
  }
}

LibraryInstall find_separate_library(const Component& component, const Specifier& versions,
                                     const fs::path& toolkit, const Environment& environment) {
  const Paths prefixes = prefixes_to_search(component, toolkit, environment);
  for (const auto& prefix : prefixes) {
    if (const auto install = install_under(prefix, component)) {
      check_versions(*install, versions);
      return *install;
    }
  }
  throw unavailable(
      fmt::format("found no {} with both header and library under {}", component.name,
                  join({prefixes.begin(), prefixes.end()}, ", ")),
      fmt::format("install it and set {}_HOME, or use source: auto", uppercase(component.name)));
}

}  // namespace cudaci
