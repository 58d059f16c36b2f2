#include "compiler_cache/upkeep/jit_cache.hpp"

#include "base/os/log.hpp"
#include "base/text/units.hpp"
#include "compiler_cache/upkeep/compiler_cache.hpp"
#include "store/upkeep.hpp"

namespace cudaci {
namespace {

/// An image's identity is a digest. Ninja, which PyTorch's JIT runs, cannot read its colon in a
/// path.
std::string without_digest_prefix(const std::string& identity) {
  return replace_all(identity, "sha256:", "");
}

/// cache.dir may be any folder of the user's, so only names that we give count.
Paths jit_caches_in(const fs::path& compiler_cache) {
  constexpr std::size_t shortest_identity = 16;
  Paths folders = list_folder(compiler_cache / "jit");
  std::erase_if(folders, [](const fs::path& folder) {
    const std::string name = without_digest_prefix(folder.filename());
    return is_link(folder) || !is_folder(folder) || name.size() < shortest_identity ||
           name.find_first_not_of("0123456789abcdef") != std::string::npos;
  });
  return folders;
}

fs::file_time_type last_written(const fs::path& folder) {
  auto newest = fs::file_time_type::min();
  for (const auto& file : list_tree(folder)) {
    std::error_code gone;
    newest = std::max(newest, fs::last_write_time(file, gone));
  }
  return newest;
}

}  // namespace

fs::path jit_cache_folder(const fs::path& compiler_cache, const std::string& toolchain) {
  return compiler_cache / "jit" / without_digest_prefix(toolchain);
}

void drop_other_jit_caches(const fs::path& compiler_cache, const std::string& toolchain) {
  for (const auto& folder : jit_caches_in(compiler_cache)) {
    if (folder != jit_cache_folder(compiler_cache, toolchain)) {
      remove_tree(folder);
    }
  }
}

std::uint64_t trim_jit_caches(const fs::path& compiler_cache, std::uint64_t size_limit) {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  for (const auto& folder : jit_caches_in(compiler_cache)) {
    newest_first.emplace(last_written(folder), folder);
  }
  std::uint64_t kept = 0;
  for (const auto& [written, folder] : newest_first) {
    const std::uint64_t size = disk_usage({folder});
    if (kept + size <= size_limit / 2) {
      kept += size;
      continue;
    }
    log::info("Removed the JIT cache {} ({}), to keep JIT caches within half of cache.size",
              folder.string(), format_size(size));
    remove_tree(folder);
  }
  return kept;
}

}  // namespace cudaci
