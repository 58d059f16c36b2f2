#include "compiler_cache/upkeep/cache_folder.hpp"

#include "compiler_cache/upkeep/compiler_cache.hpp"
#include "compiler_cache/upkeep/jit_cache.hpp"

namespace cudaci {
namespace {

constexpr const char* k_inner_folder = "cuda-ci-cache";

bool is_made_of(std::string_view name, std::string_view characters) {
  return name.find_first_not_of(characters) == std::string_view::npos;
}

bool is_level(const fs::path& folder) {
  const std::string name = folder.filename();
  return name.size() == 1 && is_made_of(name, "0123456789abcdef");
}

Paths ccache_folders(const fs::path& cache) {
  Paths folders = list_folder(cache);
  std::erase_if(folders, [](const fs::path& path) {
    return !is_folder(path) ||
           !(is_level(path) || path.filename() == "tmp" || path.filename() == "lock");
  });
  return folders;
}

bool is_ccaches(const fs::path& file) {
  constexpr std::size_t shortest_key = 29;
  const std::string name = file.filename();
  const std::string_view stem = before_any(name, ".");
  const fs::path folder = file.parent_path();
  if (folder.filename() == "tmp") {
    return name == ".cleaned" || name.starts_with("inode-cache") || name.starts_with("cpp_stdout.");
  }
  if (folder.filename() == "lock") {
    return starts_with_any(name, {"subdir_", "auto_cleanup"});
  }
  const bool is_entry =
      stem.size() >= shortest_key && is_made_of(stem, "0123456789abcdefghijklmnopqrstuvMRW_");
  const bool is_count =
      is_one_of(name, {"stats", "stats.lock", "stats.alive"}) || name.starts_with("stats.tmp");
  return is_level(folder) &&
         (is_entry || is_count || name == "CACHEDIR.TAG" || name.starts_with(".nfs"));
}

fs::path named_folder(const CacheOptions& options, const Store& store) {
  return options.dir.empty() ? store.compiler_cache() : options.dir;
}

/// Removes a file, and the folders above it that are then empty, up to `top`.
void remove_with_empty_folders(fs::path path, const fs::path& top) {
  for (std::error_code kept; path != top && fs::remove(path, kept);) {
    path = path.parent_path();
  }
}

}  // namespace

fs::path compiler_cache_folder(const CacheOptions& options, const Store& store) {
  const fs::path folder = named_folder(options, store);
  const auto is_all_ours = [](const fs::path& part) {
    return !is_link(part) && std::ranges::all_of(list_tree(part), is_ccaches);
  };
  const bool is_free =
      options.dir.empty() || (!is_folder(folder / k_inner_folder) &&
                              std::ranges::all_of(ccache_folders(folder), is_all_ours));
  return is_free ? folder : folder / k_inner_folder;
}

void copy_cache_entries(const fs::path& from, const fs::path& to, fs::file_time_type since) {
  for (const auto& folder : ccache_folders(from)) {
    if (!is_level(folder)) {
      continue;
    }
    for (const auto& file : list_tree(folder)) {
      const bool is_entry = is_ccaches(file) &&
                            !starts_with_any(file.filename().native(), {"stats", "CACHEDIR", "."});
      if (is_entry && !is_link(file) && fs::last_write_time(file) >= since) {
        replace_file(to / file.lexically_relative(from), MappedFile(file).bytes());
      }
    }
  }
}

void clear_compiler_cache(const CacheOptions& options, const Store& store) {
  const fs::path top = named_folder(options, store);
  for (const auto& cache : {top, top / k_inner_folder}) {
    for (const auto& folder : ccache_folders(cache)) {
      if (is_link(folder)) {
        continue;
      }
      for (const auto& file : list_tree(folder)) {
        if (is_ccaches(file)) {
          remove_with_empty_folders(file, top);
        }
      }
    }
    for (const auto& record : list_folder(cache / "cuda-ci-builds")) {
      remove_with_empty_folders(record, top);
    }
    drop_other_jit_caches(cache, "");
  }
}

}  // namespace cudaci
