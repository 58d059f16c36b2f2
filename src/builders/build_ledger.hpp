#pragma once

#include <map>
#include <set>

#include "launcher/protocol/compile_log.hpp"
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

  /// Any other file that a build wrote, and the links and folders that it made.
  struct File {
    /// Its ledger_stamp as the build left it.
    std::string stamp;
    /// A build created it, and nobody else has written to it.
    bool is_ours = false;
    /// It may be stale or come from a link-only stub, so builds run without it until one makes it
    /// again.
    bool is_distrusted = false;
    /// Stands for the commands and targets of the build that wrote it. Those of other steps may be
    /// inputs.
    std::string maker;
  };

  std::vector<Output> outputs;
  std::map<fs::path, File> files;
  /// When the last build began, and with which toolchain.
  fs::file_time_type started;
  std::string toolchain;
  /// The settings under which the roles were found.
  std::string request;
  /// Of the last build that succeeded: the project's files that it compiled, and a fingerprint of
  /// the rest.
  std::set<fs::path> compiled_inputs;
  std::string other_inputs;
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
std::string ledger_stamp(const fs::path& path);

}  // namespace cudaci
