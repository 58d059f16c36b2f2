#pragma once

#include "base/os/process.hpp"
#include "compiler_cache/lookup/compile_record.hpp"
#include "compiler_cache/lookup/compiler_identity.hpp"
#include "compiler_cache/lookup/path_aliases.hpp"

namespace cudaci {

/// A cacheable call with everything that decides its result.
class CompileJob {
 public:
  CompileJob(fs::path compiler, CompileCall call, Environment environment);

  const CompileCall& call() const { return m_call; }
  const PathAliases& aliases() const { return m_aliases; }
  /// The folder for what is remembered about this machine's compilers and headers.
  fs::path memos() const;

  /// Covers all but the contents of the source and its headers.
  std::string key() const;
  /// The options, with their paths aliased.
  Strings flags() const;

  /// Whether an earlier compile under the same key gave what one would give now. This is the only
  /// judge of that, for the cache and for the build folder alike.
  bool is_current(const CompileRecord& record) const;
  /// Runs the real compiler, with `object` in place of the caller's. Its folder is for scratch.
  CompileRecord compile(const fs::path& object) const;
  /// The compiler's status and diagnostics, and its -MD list, with this checkout's paths.
  CapturedOutput output_of(const CompileRecord& record) const;
  Strings dependencies_of(const CompileRecord& record) const;
  /// Puts the caller's object and dependency file in place.
  void deliver(const CompileRecord& record, const fs::path& object) const;

 private:
  Strings flag_fields() const;
  Strings macro_path_flags() const;
  Strings assembler_depfile_flags(const fs::path& depfile) const;
  std::string steps_behind(const fs::path& wrapper) const;
  std::string paths_in_project() const;
  CapturedOutput run_compiler(const Strings& more, const fs::path& scratch) const;
  /// Empty if it fails.
  std::string preprocess() const;

  fs::path m_compiler;
  CompileCall m_call;
  Environment m_environment;
  PathAliases m_aliases;
  CompilerIdentity m_host;
  CompilerIdentity m_nvcc;
  /// The GPU or CPU behind "native".
  std::string m_native;
  /// What a host compiler that is a wrapper says it would run for this call.
  std::string m_wrapped_steps;
};

}  // namespace cudaci
