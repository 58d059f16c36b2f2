#include "builders/other_inputs.hpp"

#include "base/os/fingerprint.hpp"
#include "project/git.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

std::string input_stamp(const fs::path& path) {
  return ledger_stamp(path) + (is_executable(path) ? " executable" : "");
}

}  // namespace

OtherInputs::OtherInputs(const BuildRequest& request) {
  Paths files = project_files(request.project, {request.store, request.compiler_cache,
                                                request.shard_caches, request.folder});
  append(files, tracked_files(request.source_root));
  const BuildLayout layout{request.folder};
  for (const auto& path : files) {
    const bool is_prose = is_one_of(path.extension().native(), {".md", ".rst", ".log"});
    if (!is_prose && path != layout.record()) {
      m_stamps.try_emplace(path, input_stamp(path));
    }
  }
}

std::string OtherInputs::fingerprint(const BuildLedger& ledger) const {
  Strings fields{ledger.request};
  for (const auto& [path, stamp] : m_stamps) {
    const auto made = ledger.files.find(path);
    if (made == ledger.files.end() || !made->second.is_ours) {
      append(fields, {path, ledger.compiled_inputs.contains(path) ? "" : stamp});
    }
  }
  return fingerprint_fields(fields);
}

void OtherInputs::refresh(const fs::path& path) {
  if (const auto known = m_stamps.find(path); known != m_stamps.end()) {
    known->second = input_stamp(path);
  }
}

}  // namespace cudaci
