#pragma once

#include <map>
#include <set>

#include "compiler/compile_log.hpp"
#include "model/build_layout.hpp"
#include "model/provenance.hpp"

namespace cudaci {

/// What the builds in one folder have made. It judges nothing: it only says what to outdate, so
/// that the build tool asks the launcher again.
struct BuildLedger {
  /// The result of a compile or a link.
  struct Output {
    /// Why the last build did not make it again.
    enum class Role : std::uint8_t {
      /// It did, or that is not known yet.
      product,
      /// The build succeeds without it.
      left_over,
      /// The build needs it, and has no rule for it.
      input,
      /// Its file was made again. It is remembered while some binary still holds its device code.
      replaced,
    };

    fs::path path;
    /// Empty for a link.
    fs::path source;
    /// The launcher's, if it has kept the facts.
    std::string key;
    fs::file_time_type started;
    CompiledUnit unit;
    Role role = Role::product;
  };

  /// Any other file that a build wrote.
  struct File {
    /// Its size and time as the build left it.
    std::string stamp;
    /// A build created it, and nobody else has written to it.
    bool is_ours = false;
    /// The build that wrote it had link-only stubs, and called or copied one.
    bool is_distrusted = false;
  };

  std::vector<Output> outputs;
  std::map<fs::path, File> files;
  /// When the last build began, and with which toolchain.
  fs::file_time_type started;
  std::string toolchain;
  /// The settings under which the roles were found.
  std::string request;
  /// False if there is none yet, or the last build was killed.
  bool is_complete = false;

  /// With the outputs in the journal of a build that was killed.
  static BuildLedger read(const BuildLayout& layout);
  void write(const BuildLayout& layout) const;

  std::set<fs::path> own_files() const;
};

inline Strings names_of(BuildLedger::Output::Role /*any*/) {
  return {"product", "left-over", "input", "replaced"};
}

/// Unlike change_stamp, it stays the same when a file is dated back and forth.
std::string size_and_time(const fs::path& path);

}  // namespace cudaci
