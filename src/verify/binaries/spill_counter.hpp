#pragma once

#include "base/os/environment.hpp"
#include "model/verification.hpp"

namespace cudaci {

/// Follows `cuobjdump -elf` for one cubin. ptxas marks each instruction that spills a register or
/// loads it back, and relocatable code keeps those marks with each function apart.
class SpillCounter {
 public:
  void read(std::string_view line);
  /// The marks in a function and in all that it may call.
  std::uint64_t spills_from(const std::string& function) const;

 private:
  void read_symbol(std::string_view line);
  void read_call(std::string_view line);

  std::string m_section;
  /// The call graph is in lists, each behind a negative number.
  std::string m_list;
  std::map<std::uint64_t, std::string> m_symbols;
  std::map<std::string, std::uint64_t> m_spills;
  std::multimap<std::string, std::string> m_calls;
};

}  // namespace cudaci
