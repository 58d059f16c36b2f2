#include "verify/binaries/spill_counter.hpp"

#include <charconv>

#include "verify/binaries/device_code.hpp"

namespace cudaci {
namespace {

/// Stands in the call graph for whatever a pointer may lead to.
constexpr const char* k_any_pointer = "*";

}  // namespace

void SpillCounter::read(std::string_view line) {
  if (line.starts_with('.')) {
    m_section = trim(line.starts_with(".section") ? after(line, ".section") : line);
  } else if (m_section == ".symtab") {
    read_symbol(trim(line));
  } else if (m_section == ".nv.callgraph" && trim(line).starts_with('<')) {
    read_call(trim(line));
  } else if (m_section.starts_with(".nv.info.") && contains(line, "SpillRefill")) {
    ++m_spills[std::string(after(m_section, ".nv.info."))];
  }
}

void SpillCounter::read_symbol(std::string_view line) {
  const std::string_view digits = after(line, "0x");
  std::uint64_t index = 0;
  if (line.starts_with("0x") &&
      std::from_chars(digits.data(), digits.data() + digits.size(), index, 16).ec == std::errc()) {
    m_symbols[index] = line.substr(line.find_last_of(" \t") + 1);
  }
}

void SpillCounter::read_call(std::string_view line) {
  const Strings pair = split(line, "<,>");
  if (pair.size() != 2) {
    return;
  }
  const auto symbol = [&](const std::string& index) { return m_symbols[number_or_zero(index)]; };
  if (pair[1].starts_with('-')) {
    m_list = pair[1];
  } else if (m_list == "-1") {
    m_calls.emplace(symbol(pair[0]), symbol(pair[1]));
  } else if (m_list == "-2") {  // Functions whose address is taken, each with its prototype.
    m_calls.emplace(k_any_pointer + pair[1], symbol(pair[0]));
  } else if (m_list == "-3") {  // Calls through a pointer of a prototype.
    m_calls.emplace(symbol(pair[0]), k_any_pointer + pair[1]);
  }
}

std::uint64_t SpillCounter::spills_from(const std::string& function) const {
  std::uint64_t total = 0;
  std::set<std::string> reached{function};
  for (Strings pending{function}; !pending.empty();) {
    const std::string caller = pending.back();
    pending.pop_back();
    if (m_spills.contains(caller)) {
      total += m_spills.at(caller);
    }
    for (auto [call, end] = m_calls.equal_range(caller); call != end; ++call) {
      if (reached.insert(call->second).second) {
        pending.push_back(call->second);
      }
    }
  }
  return total;
}

}  // namespace cudaci
