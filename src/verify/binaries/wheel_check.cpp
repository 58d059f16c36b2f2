#include "verify/binaries/wheel_check.hpp"

#include "base/elf/elf.hpp"
#include "base/os/log.hpp"
#include "base/os/pattern.hpp"
#include "model/catalog.hpp"
#include "model/named_projects.hpp"
#include "packages/metadata.hpp"
#include "project/project_files.hpp"
#include "verify/binaries/load_check.hpp"

namespace cudaci {
namespace {

/// Also under an extra or a marker, since the wheel's users can then ask for it.
Strings required_packages(const Paths& files) {
  Strings packages;
  for (const auto& file : files) {
    if (file.native().ends_with(".dist-info/METADATA")) {
      for (const auto& requirement : Metadata::parse(read_file(file)).requirements) {
        packages.push_back(requirement.package);
      }
    }
  }
  return packages;
}

bool is_brought_by(const Strings& packages, const Component& component) {
  Wanted named;
  for (const auto& package : packages) {
    const auto brings_cuda = [&](const NamedProject& project) {
      return matches_any(project.packages_with_cuda, package);
    };
    if (package == "cuda-toolkit" || std::ranges::any_of(named_projects(), brings_cuda)) {
      return true;
    }
    named[component_of_wheel(package)];
  }
  return named.contains(component.name) ||
         (component.kind != Component::Kind::core && with_needed(named).contains(component.name));
}

std::string requirement_for(const Component& component, const Version& release) {
  const bool names_major =
      component.kind == Component::Kind::separate || default_source(release) != PackageKind::wheels;
  return names_major ? fmt::format("{}-cu{}", component.wheel, release.part(0)) : component.wheel;
}

void warn_of_missing_requirements(const fs::path& wheel, const Paths& files,
                                  const Version& release) {
  const Strings packages = required_packages(files);
  std::set<std::string> seen;
  for (const auto& file : files) {
    seen.insert(file.filename());
  }
  for (const auto& file : files) {
    for (const auto& library : ElfFile::of(file).needed) {
      const Component* component =
          library.starts_with("libcudart.") ? find_component("cudart") : component_of_file(library);
      if (component != nullptr && !is_driver_library(library) && seen.insert(library).second &&
          !is_brought_by(packages, *component)) {
        log::warn("{} needs {}, which it neither holds nor depends on; add {} to its dependencies",
                  wheel.filename().string(), library, requirement_for(*component, release));
      }
    }
  }
}

/// A wheel from elsewhere names another store, which its layout gives away.
bool is_of_the_build_machine(const fs::path& folder, const BinaryRequest& request) {
  return is_within(folder, request.scope.store) || is_within(folder, request.build.folder) ||
         contains(folder.native(), "/v1/toolchains/") ||
         contains(folder.native(), BuildLayout{"/"}.python().native() + "/");
}

}  // namespace

Check check_wheels(const BinaryRequest& request, const fs::path& unpacked_wheels) {
  Strings names;
  Strings problems;
  for (const auto& wheel : request.build.wheels) {
    names.push_back(wheel.filename());
    const Paths files = list_tree(unpacked_wheels / wheel.filename());
    warn_of_missing_requirements(wheel, files, request.toolchain.cuda_version);
    for (const auto& file : files) {
      if (is_stub_library(file)) {
        return Check::failed("wheels", Cause::other,
                             fmt::format("{} holds {}, which is a stub and cannot run",
                                         names.back(), file.filename().string()),
                             "leave it out, as with auditwheel's --exclude; to ship a library, set "
                             "link-only to false");
      }
      for (const fs::path folder : ElfFile::of(file).run_paths) {
        if (is_of_the_build_machine(folder.lexically_normal(), request)) {
          problems.push_back(
              fmt::format("{} in {} has the run path {}, which exists on no other machine",
                          file.filename().string(), names.back(), folder.string()));
        }
      }
    }
  }
  if (problems.empty()) {
    return Check::passed("wheels", {.files = names.size()},
                         join(names, ", ") + ": no run path names the store or the build folder");
  }
  Check check = Check::failed(
      "wheels", Cause::library_not_reachable, problems[0],
      "make it relative to $ORIGIN, or mend it in build.after with patchelf or auditwheel");
  check.details.assign(problems.begin() + 1, problems.end());
  return check;
}

}  // namespace cudaci
