#include "project/project_files.hpp"

#include <elf.h>

#include "base/archive/tree_writer.hpp"
#include "base/archive/unpack.hpp"
#include "base/elf/elf.hpp"
#include "base/os/files.hpp"
#include "base/text/units.hpp"
#include "device_code/fat_binary.hpp"
#include "model/link_only.hpp"

namespace cudaci {
namespace {

bool is_foreign_folder(const fs::path& folder) {
  const std::string name = folder.filename();
  return name.starts_with('.') || is_one_of(name, {"__pycache__", "CMakeFiles", "meson-private"}) ||
         is_installation(folder);
}

void collect(const fs::path& folder, const Paths& left_out, Paths& files) {
  for (const auto& path : list_folder(folder)) {
    if (has(left_out, path)) {
      continue;
    }
    if (is_link(path) || !is_folder(path)) {
      files.push_back(path);
    } else if (!is_foreign_folder(path)) {
      collect(path, left_out, files);
    }
  }
}

/// The objects among `files` with device code that none of `binaries` holds.
Paths loose_objects(const Paths& files, const Paths& binaries) {
  Paths objects;
  std::ranges::copy_if(files, std::back_inserter(objects), [](const auto& path) {
    return !is_link(path) && is_object(path) && may_hold_device_code(path);
  });
  std::set<std::string> linked;
  if (objects.empty()) {
    return objects;
  }
  for (const auto& binary : binaries) {
    if (!is_device_code_file(binary) && may_hold_device_code(binary)) {
      const Strings code = device_code_fingerprints(binary);
      linked.insert(code.begin(), code.end());
    }
  }
  std::erase_if(objects, [&](const fs::path& object) {
    return std::ranges::all_of(device_code_fingerprints(object),
                               [&](const auto& code) { return linked.contains(code); });
  });
  return objects;
}

}  // namespace

Paths project_files(const fs::path& folder, const Paths& left_out) {
  Paths files;
  collect(folder, left_out, files);
  return files;
}

fs::path first_kernel_source(const Paths& files) {
  const auto found = std::ranges::find_if(files, [](const fs::path& file) {
    return file.extension() == ".cu" && is_file(file) && file_contains(file, "__global__");
  });
  return found == files.end() ? fs::path() : *found;
}

bool is_installation(const fs::path& folder) {
  return folder.filename() == "node_modules" || is_present(folder / "pyvenv.cfg") ||
         is_present(folder / "conda-meta") || is_present(folder / "v1/locks");
}

bool is_static_library(const fs::path& path) {
  return path.extension() == ".a" && read_file_start(path, 8) == "!<arch>\n";
}

bool is_binary(const fs::path& path) {
  if (!is_file(path)) {
    return false;
  }
  const auto elf = ElfFile::read(path);
  return is_device_code_file(path) || is_static_library(path) ||
         (elf && (elf->type == ET_EXEC || elf->type == ET_DYN));
}

bool is_object(const fs::path& path) {
  const auto elf = is_file(path) && !is_device_code_file(path) ? ElfFile::read(path) : std::nullopt;
  return elf && elf->type == ET_REL;
}

bool may_hold_device_code(const fs::path& path) {
  if (is_device_code_file(path)) {
    return true;
  }
  if (is_static_library(path)) {
    return file_contains(path, ".nvFatBinSegment");
  }
  const auto elf = ElfFile::read(path);
  return elf && (has(elf->sections, ".nv_fatbin") || has(elf->sections, "__nv_relfatbin"));
}

Paths binaries_among(const Paths& files) {
  Paths binaries;
  std::set<fs::path> seen;
  for (const auto& path : files) {
    if (!is_link(path) && is_binary(path) && seen.insert(real_path(path)).second) {
      binaries.push_back(path);
    }
  }
  for (const auto& object : loose_objects(files, binaries)) {
    add_once(binaries, object);
  }
  return binaries;
}

fs::path find_source(const fs::path& written, const Paths& folders, const fs::path& root) {
  for (const auto& folder : folders) {
    const fs::path path = absolute_from(folder, written);
    if (is_within(path, root) && is_file(path)) {
      return path;
    }
  }
  // The longest ending that exists here.
  for (std::string_view ending = written.native(); !ending.empty(); ending = after(ending, "/")) {
    for (const auto& folder : folders) {
      const fs::path path = absolute_from(folder, ending);
      if (is_within(path, root) && is_file(path)) {
        return path;
      }
    }
  }
  return {};
}

bool is_stub_library(const fs::path& path) {
  const std::string name = path.filename();
  return contains(name, ".so") && ElfFile::read(path) && fs::file_size(path) < 64 * k_mib &&
         (starts_with_any(name, {"libcuda.so", "libcuda-", "libnvidia-ml"}) ||
          file_contains(path, stub_mark()));
}

Paths binaries_in_wheels(const Paths& wheels, const fs::path& scratch) {
  Paths binaries;
  for (const auto& wheel : wheels) {
    append(binaries, binaries_among(unpack_zip_file(wheel, scratch / wheel.filename())));
  }
  return binaries;
}

}  // namespace cudaci
