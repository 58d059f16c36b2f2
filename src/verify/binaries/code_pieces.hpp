#pragma once

#include "base/os/files.hpp"
#include "verify/binaries/device_code.hpp"

namespace cudaci {

/// The device code of some files, taken apart into fat binaries, of which nvcc makes one for each
/// source. Each is read once, however many files it was linked into.
class CodePieces {
 public:
  struct Piece {
    std::string fingerprint;
    /// Its `file` holds it alone.
    DeviceCode code;
  };

  /// Counting spills reads all the code, so in a big file it is done only if `must_count_spills`.
  CodePieces(const Paths& files, Cuobjdump cuobjdump, bool must_count_spills);

  std::vector<const Piece*> in(const fs::path& file) const;
  /// Whether `file` holds a piece only as an input of its device link, which may drop kernels.
  bool is_link_input(const fs::path& file, const Piece& piece) const {
    return m_link_inputs.contains({file, piece.fingerprint});
  }
  std::string release_of(const Piece& piece) const {
    return m_cuobjdump.release_of(piece.code.file);
  }

 private:
  Cuobjdump m_cuobjdump;
  TemporaryFolder m_scratch;
  std::map<std::string, Piece> m_pieces;
  std::map<fs::path, Strings> m_fingerprints;
  std::set<std::pair<fs::path, std::string>> m_link_inputs;
};

/// The kernels that a project's .cu and .cuh files define, as far as their text shows. They tell
/// the project's code from a library's where no compile of it was seen.
class KernelSources {
 public:
  explicit KernelSources(const Paths& files);

  /// The files that define a kernel with the name and the namespaces of one of `symbols`.
  Paths defining(const std::set<std::string>& symbols) const;
  /// The file and line that define it; empty if none is seen to.
  std::pair<fs::path, unsigned> place_of(const std::string& symbol) const;
  /// A .cu file, with or without a kernel; empty if there is none.
  const fs::path& any_source() const { return m_any_source; }

 private:
  fs::path m_any_source;
  std::multimap<std::string, fs::path> m_files_by_kernel;
  std::map<fs::path, std::set<std::string>> m_namespaces;
};

}  // namespace cudaci
