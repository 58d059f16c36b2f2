#include "base/os/memo.hpp"

#include "base/os/process.hpp"
#include "base/text/records.hpp"

namespace cudaci {

Strings Memo::read() const { return unpack_fields(text_of(m_file)).value_or(Strings()); }

void Memo::write(const Strings& answer) const {
  try {
    replace_file(m_file, pack_fields(answer));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a read-only store is only slower
  }
}

std::string ask_once(const fs::path& program, const std::string& flag,
                     const Environment& environment, const fs::path& memos) {
  const Memo memo(memos, {program, flag, change_stamp(program)});
  if (const Strings kept = memo.read(); kept.size() == 1) {
    return kept[0];
  }
  const CapturedOutput answer = capture({{program, flag}, environment});
  if (answer.status.ok() && read_file_start(program, 2) != "#!") {
    memo.write({answer.out});
  }
  return answer.out;
}

}  // namespace cudaci
