#include "base/text/line_splitter.hpp"
#include "verify/sanitizer/sanitizer.hpp"

namespace cudaci {
namespace {

constexpr std::string_view k_prefix = "=========";
constexpr std::size_t k_most_findings = 200;
constexpr std::size_t k_longest_record = 4096;

bool is_finding(std::string_view headline) {
  return starts_with_any(headline, {"Invalid ", "Uninitialized ", "Barrier error", "Program hit",
                                    "Leaked ", "Host API memory access", "Unused memory",
                                    "Stack overflow", "Misaligned", "Out-of-range", "Illegal ",
                                    "Potential ", "Malloc/Free", "Warp ", "Trap "}) ||
         contains(headline, "Race reported") || contains(headline, " hazard detected");
}

/// "FUNC+0x70 in FILE:LINE", or the older "0x70 in FILE:LINE:FUNC".
void read_location(SanitizerFinding& finding, std::string_view location) {
  const std::size_t in = location.rfind(" in ");
  const bool is_old = location.starts_with("0x");
  const std::string_view place = in == std::string_view::npos ? "" : location.substr(in + 4);
  const auto line = parse_number(before_any(after(place, ":"), ": "));
  finding.function = is_old ? (line ? after(after(place, ":"), ":") : place)
                            : location.substr(0, std::min(location.rfind("+0x"), in));
  if (line) {
    finding.file = before_any(place, ":");
    finding.line = static_cast<unsigned>(*line);
  }
}

class Parser {
 public:
  void read_line(std::string_view line) {
    if (!line.starts_with(k_prefix)) {
      return;
    }
    line.remove_prefix(k_prefix.size());
    const std::string_view text = trim(line);
    if (text.empty() || !line.starts_with("  ")) {
      close_record();
      read_headline(text);
    } else if (m_open) {
      if (m_open->text.size() < k_longest_record) {
        m_open->text.append("\n    ").append(text);
      }
      if (text.starts_with("at ") && m_open->function.empty()) {
        read_location(*m_open, after(text, "at "));
      }
    }
  }

  SanitizerLog finish() {
    close_record();
    return m_log;
  }

 private:
  void read_headline(std::string_view text) {
    if (starts_with_any(text, {"ERROR SUMMARY: ", "RACECHECK SUMMARY: "})) {
      // A second such line only says how many errors were not printed.
      const auto count = parse_number(replace_all(before_any(after(text, ": "), " "), ",", ""));
      if (count && !contains(text, "not printed")) {
        m_log.reported = m_log.reported.value_or(0) + *count;
      }
    } else if (is_finding(text)) {
      const bool has_location = contains(text, " access at ");
      m_open = {.headline = std::string(has_location ? text.substr(0, text.find(" at ")) : text),
                .text = std::string(text)};
      if (has_location) {
        read_location(*m_open, after(text, " at "));
      }
    } else if (starts_with_any(text, {"Error:", "Internal Sanitizer Error", "Fatal"}) ||
               contains(text, "terminated before first instrumented")) {
      // This follows any fault that kills the program, and is no trouble of the tool's.
      if (m_log.tool_error.empty() && !contains(text, "terminate successfully")) {
        m_log.tool_error = text;
      }
    }
  }

  void close_record() {
    if (m_open) {
      add_finding(m_log.findings, *m_open);
    }
    m_open.reset();
  }

  SanitizerLog m_log;
  std::optional<SanitizerFinding> m_open;
};

}  // namespace

std::string SanitizerFinding::identity() const {
  return headline.substr(0, headline.find(" 0x")) + "|" +
         (line > 0 ? file.filename().string() + ":" + std::to_string(line) : function);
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

SanitizerLog SanitizerLog::read(const fs::path& file) {
  Parser parser;
  LineSplitter lines([&](std::string_view line) { parser.read_line(line); });
  if (is_file(file)) {
    read_in_blocks(file, [&](std::string_view bytes) { lines.feed(bytes); });
  }
  lines.finish();
  return parser.finish();
}

}  // namespace cudaci
