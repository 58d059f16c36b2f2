#pragma once

#include <mutex>
#include <set>

#include "builders/build_runner.hpp"

namespace cudaci {

/// Looks for link-only stubs in what a build wrote, also inside archives.
class StubCopies {
 public:
  StubCopies(const BuildRequest& request, fs::file_time_type started);

  /// A build may install anywhere, so the paths that its commands and its output name are searched
  /// too. From many threads.
  void note_paths_in(std::string_view text);

  /// Throws if one of `files`, or a file in those places, is new and holds a stub.
  void refuse_any(const Paths& files) const;

 private:
  bool is_new(const fs::path& path) const;
  void add_new_files(const fs::path& place, std::set<fs::path>& files) const;

  const BuildRequest& m_request;
  /// In nanoseconds since 1970.
  std::int64_t m_started;
  std::mutex m_mutex;
  std::set<fs::path> m_places;
};

}  // namespace cudaci
