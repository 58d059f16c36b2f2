#pragma once

#include "util/files.hpp"

namespace cudaci {

/// make looks only at times, which another toolchain or other flags do not change. This has it
/// compile and link again, and touch nothing else: a committed file with a rule stays as it is.
///
/// What an earlier build is known to have compiled is removed. Any other object, library or program
/// among `untracked` is made to look old.
void outdate_compiled_files(const fs::path& build_folder, const Paths& untracked, bool in_git);

/// Has a build tool make a file again, without removing it.
void make_look_old(const fs::path& path);

/// Notes for the above what a build has compiled: the outputs in the launcher's log, and the files
/// of device code among `untracked` that it wrote.
void remember_compiled_files(const fs::path& build_folder, const fs::path& compile_log,
                             const Paths& untracked, fs::file_time_type started);

}  // namespace cudaci
