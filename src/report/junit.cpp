#include "base/text/units.hpp"
#include "report/report.hpp"

namespace cudaci {
namespace {

using Status = CaseResult::Status;

std::string attribute(std::string_view text) {
  return replace_all(replace_all(escape_markup(text, 4 * k_kib), "\n", "&#10;"), "\t", "&#9;");
}

std::string test_case(const std::string& suite, const CaseResult& result) {
  std::string xml = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}">)",
                                attribute(suite), attribute(result.name), result.seconds);
  if (result.status == Status::skipped) {
    xml += fmt::format(R"(<skipped message="{}"/>)", attribute(result.message));
  }
  if (result.status == Status::failed) {
    xml += fmt::format(
        R"(<failure message="{}">{}</failure>)", attribute(result.message),
        escape_markup(result.output + (result.repeat.empty() ? "" : "\nrepeat: " + result.repeat)));
  }
  return xml + "</testcase>\n";
}

std::string test_suite(Check check, const std::string& properties) {
  // The check itself is a case wherever its tests do not show its verdict.
  if (check.cases.empty() ||
      (check.verdict() != Verdict::passed && check.count(Status::failed) == 0)) {
    const Status status = std::array{Status::passed, Status::failed, Status::skipped}.at(
        static_cast<std::size_t>(check.verdict()));
    CaseResult& whole = check.cases.emplace_back(
        check.name, status, (status == Status::skipped ? "not-verified: " : "") + check.summary);
    whole.output = join(check.details, "\n");
  }
  std::string xml = fmt::format(
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n    "
      "<properties>{}</properties>\n",
      attribute(check.name), check.cases.size(), check.count(Status::failed),
      check.count(Status::skipped), properties);
  for (const auto& result : check.cases) {
    xml += test_case(check.name, result);
  }
  return xml + "  </testsuite>\n";
}

}  // namespace

std::string escape_markup(std::string_view text, std::size_t limit) {
  std::string escaped = printable(text, limit);
  for (const auto& [plain, entity] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    escaped = replace_all(escaped, plain, entity);
  }
  return escaped;
}

std::string junit_report(const Report& report) {
  std::string properties =
      fmt::format(R"(<property name="verdict" value="{}"/>)", report.verdict_text());
  for (const auto& [label, value] : report.facts()) {
    properties += fmt::format(R"(<property name="{}" value="{}"/>)",
                              replace_all(lowercase(label), " ", "-"), attribute(value));
  }
  Checks checks = report.verification.checks;
  if (report.error) {
    checks.push_back(Check::failed("cuda-ci", report.error->cause(), report.error->what()));
  }
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"cuda-ci\">\n";
  for (const auto& check : checks) {
    xml += test_suite(check, properties);
  }
  return xml + "</testsuites>\n";
}

void publish_junit(const Report& report, const ReportOptions& options) {
  if (!options.junit.empty() && report.verifies) {
    replace_file(options.junit, junit_report(report));
  }
}

}  // namespace cudaci
