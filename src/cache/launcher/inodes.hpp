#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace cudaci::launcher {

using FileId = std::pair<dev_t, ino_t>;

/// What `path` leads to; nothing if there is no such file or folder.
std::optional<FileId> identity_of(const std::string& path);

/// Whether every change to `path` goes through this kernel, as on no network file system.
bool is_on_local_disk(const std::string& path);

/// Passes each name in a folder to `visit`, the dots too. False if not all could be read.
bool visit_entries(const std::string& folder,
                   const std::function<void(std::string_view name)>& visit);

}  // namespace cudaci::launcher
