#pragma once

#include "base/archive/tree_writer.hpp"

namespace cudaci {

/// A file or a symbolic link of a container image.
struct ImageFile {
  /// Where its bytes were unpacked; empty for a link.
  fs::path source;
  TreeEntry entry;
};

/// What one layer adds and deletes. Paths have no leading slash.
struct Layer {
  std::map<std::string, ImageFile> files;
  Strings folders;
  Strings deleted;
  Strings emptied;

  /// Unpacks into `folder` the files that `keeps` accepts. Links are only noted, so nothing is
  /// ever written through one. Throws DamagedData.
  static Layer unpack(ByteSource& source, const fs::path& folder, std::uint64_t size_limit,
                      const std::function<bool(const std::string&)>& keeps);
};

/// The file system that layers add up to. Its links lead nowhere but into itself.
class LayerStack {
 public:
  void add(const Layer& layer);

  /// A path with its links followed; empty if they go round in a circle.
  std::string resolve(const std::string& path) const;
  /// The file that a path leads to, or null.
  const ImageFile* file(const std::string& path) const;
  /// The names in the folder that a path leads to.
  Strings names_in(const std::string& path) const;

 private:
  void erase_under(const std::string& folder);

  std::map<std::string, ImageFile> m_files;
};

}  // namespace cudaci
