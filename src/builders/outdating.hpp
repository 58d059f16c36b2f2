#pragma once

#include "model/build_layout.hpp"

/// Two ways to have a build tool make a file again. Both lose nothing: what it does not make again
/// is as before once they end.
namespace cudaci {

/// Dates a file back for good.
void make_look_old(const fs::path& path);

/// Dates files back. Each gets an earlier time than those that were written before it, so every
/// target looks older than what it was made from.
class Backdated {
 public:
  explicit Backdated(const Paths& files);
  Backdated(const Backdated&) = delete;
  Backdated& operator=(const Backdated&) = delete;
  ~Backdated();

 private:
  struct File {
    fs::path path;
    fs::file_time_type real_time;
  };

  std::vector<File> m_files;
};

/// Moves files into the build folder, for a rule that goes by their presence alone. A folder among
/// them must follow its contents, and stays unless it is then empty.
class SetAside {
 public:
  SetAside(const Paths& files, const BuildLayout& layout);
  SetAside(const SetAside&) = delete;
  SetAside& operator=(const SetAside&) = delete;
  ~SetAside() { put_back(m_layout); }

  /// For a run that was killed meanwhile.
  static void put_back(const BuildLayout& layout) noexcept;

 private:
  BuildLayout m_layout;
};

}  // namespace cudaci
