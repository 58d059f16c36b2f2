#pragma once

#include <set>

#include "compiler_cache/lookup/compile_job.hpp"
#include "model/build_layout.hpp"

namespace cudaci {

/// What a compile rested on, for whoever does not have its command.
struct KeptFacts {
  IncludeFacts facts;
  PathAliases aliases;
};

/// The objects of a build folder's last compiles, by key, each with its record. Every build asks
/// for every object again, and these make that cheap also without the compiler cache.
class KeptObjects {
 public:
  explicit KeptObjects(const BuildLayout& layout) : m_folder(layout.kept_objects()) {}

  /// Takes `object` by a hard link, where it can. Trouble only costs a later compile.
  void put(const std::string& key, const CompileRecord& record, const PathAliases& aliases,
           const fs::path& object) const;
  /// Writes the object to `object` if it is current, and returns its record.
  std::optional<CompileRecord> get(const CompileJob& job, const std::string& key,
                                   const fs::path& object) const;

  std::optional<KeptFacts> facts_of(const std::string& key) const;
  /// Removes those that have none of `keys`, and were last put before `moment`.
  void remove_unused(const std::set<std::string>& keys, fs::file_time_type moment) const;

 private:
  fs::path object_file(const std::string& key) const { return m_folder / (key + ".object"); }
  fs::path record_file(const std::string& key) const { return m_folder / (key + ".record"); }
  struct RecordFile {
    std::string object_fingerprint;
    CompileRecord record;
    PathAliases aliases;
  };
  std::optional<RecordFile> read_record_file(const std::string& key) const;

  fs::path m_folder;
};

}  // namespace cudaci
