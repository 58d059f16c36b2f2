#pragma once

#include "base/os/files.hpp"
#include "verify/binaries/device_code.hpp"

namespace cudaci {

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
