#include "util/ask_once.hpp"

#include "util/fingerprint.hpp"
#include "util/process.hpp"
namespace cudaci {

std::string ask_once(const fs::path& program, const std::string& flag,
                     const Environment& environment, const fs::path& notes) {
  const fs::path note = notes / short_fingerprint({program, flag, change_stamp(program)});
  if (auto kept = read_file_if_present(note)) {
    return *kept;
  }
  const CapturedOutput answer = capture({{program, flag}, environment});
  try {
    if (answer.status.ok() && read_file_start(program, 2) != "#!") {
      replace_file(note, answer.out);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a read-only store is only slower
  }
  return answer.out;
}

}  // namespace cudaci
