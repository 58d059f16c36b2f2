#pragma once

#include "base/formats/json.hpp"
#include "base/os/files.hpp"
#include "model/kernel_changes.hpp"
#include "verify/changes/code_image.hpp"

namespace cudaci {

/// A file to read kernels from.
struct CodeFile {
  fs::path path;
  /// The fingerprints of the fat binaries in it that count; empty for all.
  std::set<std::string> pieces;

  /// Those that count, of the file's `bytes`.
  std::vector<std::string_view> pieces_in(std::string_view bytes) const;
};

/// The kernels of one build.
struct KernelSnapshot {
  /// Where a kernel's instructions are.
  struct Place {
    const CodeImage* image = nullptr;
    std::string symbol;
    std::size_t symbol_index = 0;
  };
  struct Kernel {
    /// By fingerprint. Several sources may each hold a kernel of one name.
    std::map<std::string, Place> copies;
    /// The worst of those.
    KernelFigures figures;

    Strings fingerprints() const;
  };

  /// By architecture, and then by stable symbol.
  std::map<std::string, std::map<std::string, Kernel>> kernels;
  /// The CUDA releases that made them.
  std::set<std::string> releases;
  std::string commit;
  /// The stable symbols that each test launched.
  std::map<std::string, Strings> launches;
  /// Keeps the places valid.
  std::vector<std::shared_ptr<void>> storage;

  static KernelSnapshot read(const std::vector<CodeFile>& files);
  /// A baseline's member "code". Refuses one that is damaged.
  static KernelSnapshot from_json(const Json& json, const fs::path& origin);
  Json to_json() const;
};

}  // namespace cudaci
