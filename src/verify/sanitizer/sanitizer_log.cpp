#include "verify/sanitizer/sanitizer_log.hpp"

#include "base/text/line_splitter.hpp"

namespace cudaci {
namespace {

constexpr std::string_view k_prefix = "=========";
constexpr std::size_t k_most_findings = 200;
constexpr std::size_t k_most_places = 16;
constexpr std::size_t k_longest_record = 4096;

bool is_finding(std::string_view headline) {
  return starts_with_any(headline, {"Invalid ",
                                    "Uninitialized ",
                                    "Barrier error",
                                    "Program hit",
                                    "Leaked ",
                                    "Host API ",
                                    "Unused ",
                                    "Stack overflow",
                                    "Misaligned",
                                    "Out-of-range",
                                    "Illegal ",
                                    "Potential ",
                                    "Malloc/Free",
                                    "Warp ",
                                    "Trap ",
                                    "Tensor Memory ",
                                    "Instruction tcgen05.",
                                    "Deadlock detected",
                                    "Use-after-free",
                                    "Use-before-alloc",
                                    "Free-before-alloc"}) ||
         contains(headline, "Race reported") || contains(headline, " hazard detected");
}

/// These say nothing that the findings and the program's exit status do not.
bool is_harmless(std::string_view headline) {
  return is_one_of(headline, {"COMPUTE-SANITIZER", "Target application returned an error",
                              "Error: process didn't terminate successfully"}) ||
         headline.starts_with("LEAK SUMMARY: ") || contains(headline, " not printed");
}

/// "FUNC+0x70 in FILE:LINE", or the older "0x70 in FILE:LINE:FUNC".
DevicePlace read_place(std::string_view location) {
  const std::size_t in = location.rfind(" in ");
  const bool is_old = location.starts_with("0x");
  const std::string_view place = in == std::string_view::npos ? "" : location.substr(in + 4);
  const auto line = parse_number(before_any(after(place, ":"), ": "));
  const std::size_t offset = std::min(location.rfind("+0x"), location.rfind(":0x"));
  DevicePlace read{std::string(is_old ? (line ? after(after(place, ":"), ":") : place)
                                      : location.substr(0, std::min(offset, in)))};
  if (line) {
    read.file = before_any(place, ":");
    read.line = static_cast<unsigned>(*line);
  }
  return read;
}

/// The place that a line of a record names, if any.
std::string_view location_in(std::string_view detail) {
  if (detail.starts_with("at ") && !detail.starts_with("at global address")) {
    return after(detail, "at ");
  }
  if (detail.starts_with("Device Frame:")) {
    return trim(after(detail, ":"));
  }
  const bool is_side_of_race = contains(detail, " Thread (") ||
                               (detail.starts_with("and ") && contains(detail, " access at "));
  return is_side_of_race ? after(detail, " at ") : "";
}

class Parser {
 public:
  void read_line(std::string_view line) {
    const std::string_view body = line.substr(line.starts_with(k_prefix) ? k_prefix.size() : 0);
    const std::string_view text = trim(body);
    if (!text.empty() && body.size() == line.size()) {
      distrust(text);
    } else if (!text.empty() && body.starts_with("   ") && m_open) {
      add_detail(*m_open, text);
    } else {
      close_record();
      read_headline(text);
    }
  }

  SanitizerLog finish() {
    close_record();
    return m_log;
  }

 private:
  static void add_detail(SanitizerFinding& record, std::string_view text) {
    if (record.text.size() < k_longest_record) {
      record.text.append("\n    ").append(text);
    }
    if (const auto location = location_in(text);
        !location.empty() && record.places.size() < k_most_places) {
      record.places.push_back(read_place(location));
    }
  }

  void read_headline(std::string_view text) {
    const bool is_summary = starts_with_any(text, {"ERROR SUMMARY: ", "RACECHECK SUMMARY: "});
    const auto count = parse_number(replace_all(before_any(after(text, ": "), " "), ",", ""));
    if (is_summary && count && (contains(text, " displayed (") || split(text, " ").size() == 4)) {
      m_log.reported = m_log.reported.value_or(0) + *count;
      ++m_log.finished_runs;
    } else if (text.ends_with("terminated before first instrumented API call")) {
      ++m_log.finished_runs;
    } else if (!text.empty()) {
      m_open = {.headline = std::string(text), .text = std::string(text)};
      if (contains(text, "Race reported") || text.starts_with("Deadlock detected")) {
        m_open->headline = text.substr(0, std::min(text.find(" called by "), text.find(" at ")));
        // A deadlock's headline first says at which thread the waiting ones start.
        m_open->places.push_back(
            read_place(after(contains(text, "mask: ") ? after(text, "mask: ") : text, " at ")));
      }
    }
  }

  void close_record() {
    if (!m_open) {
      return;
    }
    // A new release's faults need no known headline: only a fault has a place in device code.
    if (is_finding(m_open->headline) || !m_open->places.empty()) {
      add_finding(m_log.findings, *m_open);
    } else if (!is_harmless(m_open->headline)) {
      distrust(m_open->headline);
    }
    m_open.reset();
  }

  void distrust(std::string_view line) {
    if (m_log.tool_error.empty()) {
      m_log.tool_error = line.substr(0, k_longest_record);
    }
  }

  SanitizerLog m_log;
  std::optional<SanitizerFinding> m_open;
};

}  // namespace

std::string SanitizerFinding::identity() const {
  std::string key = headline.substr(0, headline.find(" 0x"));
  for (const auto& [function, file, line] : places) {
    key += "|" + (line > 0 ? file.filename().string() + ":" + std::to_string(line) : function);
  }
  return key;
}

void add_finding(std::vector<SanitizerFinding>& findings, const SanitizerFinding& finding) {
  const auto same = std::ranges::find(findings, finding.identity(), &SanitizerFinding::identity);
  if (same != findings.end()) {
    same->count += finding.count;
  } else if (findings.size() < k_most_findings) {
    findings.push_back(finding);
  }
}

SanitizerLog SanitizerLog::parse(std::string_view text) {
  Parser parser;
  for_each_line(text, [&](std::string_view line) { parser.read_line(line); });
  return parser.finish();
}

SanitizerLog SanitizerLog::read(const Paths& files) {
  Parser parser;
  for (const auto& file : files) {
    LineSplitter lines([&](std::string_view line) { parser.read_line(line); });
    read_in_blocks(file, [&](std::string_view bytes) { lines.feed(bytes); });
    lines.finish();
  }
  return parser.finish();
}

}  // namespace cudaci
