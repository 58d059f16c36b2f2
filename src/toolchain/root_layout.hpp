#pragma once

#include <map>

#include "packages/package.hpp"
#include "store/store.hpp"

namespace cudaci {

/// Where a file of a wheel or an archive belongs in a toolkit root; empty if nowhere.
std::string place_in_root(std::string_view member);

/// Collects files from anywhere into the shape of an ordinary toolkit. The first file for a
/// place keeps it.
class RootLayout {
 public:
  /// Takes the files of a store entry, by hard links.
  void add_package(const Store& store, const std::string& entry);
  /// Takes a file that is installed elsewhere, by a symbolic link.
  void add_adopted(const std::string& place, const fs::path& file);
  /// Takes all files under a folder that is installed elsewhere.
  void add_adopted_folder(const std::string& place, const fs::path& folder);

  void add_all(const RootLayout& other) {
    m_files.insert(other.m_files.begin(), other.m_files.end());
  }

  /// Gives version.json its figures, which are otherwise read from the headers.
  void describe(const std::string& cuda_version, std::map<std::string, std::string> versions);

  bool has(const std::string& place) const { return m_files.contains(place); }
  /// Changes whenever a place leads to another file.
  std::string identity() const;

  /// Writes the root: these files, the names that linkers look for, the driver's stubs, what
  /// NVIDIA's installer adds, and the launcher in front of nvcc.
  TreeListing write(const fs::path& root) const;

 private:
  struct File {
    fs::path source;
    TreeEntry entry;
  };

  std::map<std::string, File> m_files;
  std::optional<Version> m_release;
  std::map<std::string, std::string> m_versions;
};

/// The store entry of a root.
std::string root_entry(const std::string& cuda_version, Strings identity);

}  // namespace cudaci
