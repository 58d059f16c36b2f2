#include "project/outside_cuda.hpp"

#include "base/os/elf.hpp"
#include "base/os/files.hpp"
#include "base/os/log.hpp"
#include "model/catalog.hpp"

namespace cudaci {
namespace {

void warn_of_outside_file(const std::string& file, const Component& component,
                          const Toolchain& toolchain) {
  if (toolchain.components.contains(component.name) || component.kind == Component::Kind::core) {
    log::warn(
        "{} comes from outside the toolchain, which has its own {}; take the other CUDA's folders "
        "out of the project's flags",
        file, component.name);
  } else {
    log::warn(
        "{} comes from outside the toolchain, so this build depends on the machine; add {} to "
        "`components`",
        file, component.name);
  }
}

/// Only by a name that the catalog lists, since curl.h is no part of cuRAND.
const Component* component_of_header(const fs::path& header) {
  const std::string name = header.filename();
  const Component* component = component_of_file(name);
  const auto is_beside = [&](const fs::path& file) {
    return file.native().starts_with("include/") && is_file(header.parent_path() / file.filename());
  };
  return component != nullptr && std::ranges::any_of(component->files, is_beside) ? component
                                                                                  : nullptr;
}

}  // namespace

void warn_of_outside_headers(const std::vector<CompileEvent>& compiles,
                             const Toolchain& toolchain) {
  if (toolchain.origin == Toolkit::Origin::machine) {
    return;
  }
  std::set<std::string> seen;
  std::set<const Component*> named{nullptr};
  for (const auto& compile : compiles) {
    for (const auto& header : compile.outside_headers) {
      if (!seen.insert(header).second || is_within(real_path(header), real_path(toolchain.root))) {
        continue;
      }
      if (const Component* component = component_of_header(header);
          named.insert(component).second) {
        warn_of_outside_file(header, *component, toolchain);
      }
    }
  }
}

void warn_of_outside_libraries(const Paths& binaries, const Toolchain& toolchain) {
  for (const auto& binary : toolchain.origin == Toolkit::Origin::machine ? Paths() : binaries) {
    for (const auto& library : ElfFile::of(binary).needed) {
      const Component* component = library.starts_with("libcudart.so") ? find_component("cudart")
                                                                       : component_of_file(library);
      const bool is_its_library =
          component != nullptr &&
          (component->name == "cudart" || library.starts_with("lib" + component->library + ".so"));
      if (is_its_library && !is_present(toolchain.root / "lib64" / library)) {
        warn_of_outside_file(library, *component, toolchain);
      }
    }
  }
}

}  // namespace cudaci
