#include "bundle/bundle_writer.hpp"

#include "base/archive/tar_writer.hpp"
#include "base/elf/elf.hpp"
#include "base/os/files.hpp"
#include "base/os/log.hpp"
#include "base/text/units.hpp"
#include "bundle/bundle.hpp"
#include "bundle/portable_config.hpp"
#include "launcher/protocol/protocol.hpp"
#include "model/catalog.hpp"
#include "model/link_only.hpp"
#include "project/cmake_folder.hpp"
#include "project/git.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

using namespace bundle_format;

/// The build folder keeps its place in the project, so that relative commands still work.
std::string place_of(const fs::path& path, const Products& output) {
  if (is_within(path, output.project)) {
    return "project" + path.native().substr(output.project.native().size());
  }
  if (is_within(path, output.folder)) {
    return "build" + path.native().substr(output.folder.native().size());
  }
  return "other" + path.string();
}

bool is_intermediate(const fs::path& path) {
  return is_one_of(path.extension().native(), {".o", ".d", ".ninja", ".partial"}) ||
         path.filename().native().starts_with("CMakeCache.txt") ||
         path.filename().native().starts_with('.');
}

/// Tracked files only, where there is git: others may hold secrets.
Paths files_to_carry(const BundleRequest& request, const Products& output) {
  const fs::path& folder = output.folder;
  Paths files = tracked_files(request.source_root);
  std::erase_if(files, [&](const auto& path) { return !is_within(path, output.project); });
  if (files.empty()) {
    files = project_files(output.project, {folder, request.store});
  }
  append(files, project_files(folder, {output.layout().python(), output.layout().checks(),
                                       output.layout().prebuilt()}));
  std::erase_if(files, [&](const auto& path) {
    return is_intermediate(path) || path == request.file || !is_present(path);
  });
  append(files, output.binaries);
  append(files, output.wheels);
  for (const auto& binary : output.binaries) {
    std::ranges::copy_if(
        list_folder(binary.parent_path()), std::back_inserter(files),
        [&](const auto& path) { return is_link(path) && real_path(path) == real_path(binary); });
  }
  if (!request.config.empty()) {
    files.push_back(request.config);
  }
  if (is_file(request.baseline)) {
    files.push_back(request.baseline);
  }
  return files;
}

/// A library counts if a binary links to it or names it, as dlopen needs.
Strings run_time_components(const BundleRequest& request, const Toolchain& toolchain,
                            const Paths& binaries) {
  Strings names;
  for (const auto& binary : binaries) {
    for (const auto& library : ElfFile::of(binary).needed) {
      const Component* component =
          library.starts_with("libcudart.") ? find_component("cudart") : component_of_file(library);
      if (component != nullptr) {
        add_once(names, component->name);
      }
    }
  }
  for (const auto& [name, version] : toolchain.components) {
    const Component* component = find_component(name);
    const auto names_it = [&](const fs::path& binary) {
      return file_contains(binary, "lib" + component->library + ".so");
    };
    if (request.jit || (component != nullptr && !component->library.empty() &&
                        std::ranges::any_of(binaries, names_it))) {
      add_once(names, name);
    }
  }
  // cuDNN opens NVRTC by itself.
  if (has(names, "cudnn") && toolchain.components.contains("nvrtc")) {
    add_once(names, std::string("nvrtc"));
  }
  std::erase_if(names, [&](const auto& name) { return !toolchain.components.contains(name); });
  return names;
}

void refuse_stubs(Paths files, const std::map<std::string, fs::path>& members) {
  std::ranges::copy(std::views::values(members), std::back_inserter(files));
  for (const auto& file : files) {
    // A project may keep a stub of the driver for its own links.
    if (is_stub_library(file) && file_contains(file, stub_mark())) {
      throw failure(
          fmt::format("the bundle would hold {}, which is a link-only stub and cannot run",
                      file.filename().string()),
          "do not copy the toolkit's libraries into the build, or set link-only to false");
    }
  }
}

void add_compilers_libraries(const Toolchain& toolchain, const Paths& binaries,
                             std::map<std::string, fs::path>& members) {
  for (const auto& binary : binaries) {
    for (const auto& name : ElfFile::of(binary).needed) {
      for (const auto& tool : toolchain.supplied) {
        if (const fs::path library = tool.run_time_libraries() / name; is_file(library)) {
          members[fmt::format("{}/{}", k_run_time, name)] = real_path(library);
        }
      }
    }
  }
}

Json describe_toolchain(const BundleRequest& request, const Toolchain& toolchain,
                        const Paths& binaries) {
  Json described{{"cuda-version", toolchain.cuda_version.text()},
                 {"source", toolchain.source},
                 {"components", toolchain.components},
                 {"run-time-components", run_time_components(request, toolchain, binaries)}};
  if (toolchain.origin == Toolkit::Origin::packages) {
    described["lock"] = LockFile{{{{toolchain.resolution.cuda_version, toolchain.resolution.source},
                                   {{host_platform().name(), toolchain.resolution}}}}}
                            .text();
  }
  return described;
}

Json portable_tests(const BundleRequest& request, const Toolchain& toolchain,
                    const Products& output) {
  Json listing = list_ctest_tests(output.folder, request.ctest_arguments, request.environment);
  std::vector<std::pair<std::string, std::string>> marks{{toolchain.root, k_toolkit_mark}};
  for (const auto& folder : {output.folder, output.project}) {
    marks.emplace_back(folder, fmt::format("{}/{}", k_root_mark, place_of(folder, output)));
  }
  std::ranges::sort(marks, std::greater{});
  change_strings(listing, [&](std::string text) {
    for (const auto& [folder, mark] : marks) {
      text = replace_all(text, folder, mark);
    }
    return text;
  });
  return listing;
}

}  // namespace

void write_bundle(const BundleRequest& request, const Toolchain& toolchain,
                  const Products& output) {
  std::map<std::string, fs::path> members;
  for (const auto& path : files_to_carry(request, output)) {
    members[place_of(path, output)] = path;
  }
  const fs::path& config = request.config;
  const TemporaryFolder scratch;
  Paths binaries = output.binaries;
  append(binaries, binaries_in_wheels(output.wheels, scratch.path()));
  refuse_stubs(binaries, members);
  add_compilers_libraries(toolchain, binaries, members);
  if (const auto text =
          config.empty() ? std::nullopt : config_without_secrets(config, request.secrets)) {
    write_file(scratch.path() / "config", *text);
    members[place_of(config, output)] = scratch.path() / "config";
    members.erase(is_link(config) ? place_of(real_path(config), output) : "");
  }

  Json files = Json::object();
  for (const auto& [place, path] : members) {
    const fs::path target = is_link(path) ? place_of(real_path(path), output) : "";
    const auto inside = members.lower_bound(target);
    if (!target.empty() && inside != members.end() && is_within(inside->first, target)) {
      files[place] = {{"link", target.lexically_relative(fs::path(place).parent_path())}};
    } else if (is_file(path)) {
      files[place] = {{"sha256", sha256_of_file(path)}, {"executable", is_executable(path)}};
    }
  }
  const std::string manifest = to_text(
      {{"bundle-version", k_version},
       {"platform", host_platform().name()},
       {"commit", output.commit},
       {"toolchain", describe_toolchain(request, toolchain, binaries)},
       {"architectures", architecture_texts(toolchain.architectures)},
       {"config", config.empty() ? "" : place_of(config, output)},
       {"build", output.to_json([&](const fs::path& path) { return place_of(path, output); })},
       {"ctest", portable_tests(request, toolchain, output)},
       {"files", files}});
  TarWriter writer(request.file);
  writer.add_text(k_manifest, manifest);
  writer.add_text(k_manifest_hash, sha256_of(manifest));
  for (const auto& [place, file] : files.items()) {
    if (file.contains("link")) {
      writer.add_symlink(place, text_member(file, "link"));
    } else {
      writer.add_file(place, members.at(place));
    }
  }
  writer.finish();
  log::info("Wrote the bundle {} ({} files, {})", request.file.string(), files.size(),
            format_size(fs::file_size(request.file)));
}

}  // namespace cudaci
