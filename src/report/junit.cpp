#include "report/junit.hpp"

#include <pugixml.hpp>

#include <sstream>

#include "base/text/units.hpp"

namespace cudaci {
namespace {

using Status = CaseResult::Status;

void set_attribute(pugi::xml_node node, const char* name, std::string_view text) {
  node.append_attribute(name) = printable(text, 4 * k_kib).c_str();
}

void add_test_case(pugi::xml_node suite, const std::string& suite_name, const CaseResult& result) {
  pugi::xml_node test = suite.append_child("testcase");
  set_attribute(test, "classname", suite_name);
  set_attribute(test, "name", result.name);
  set_attribute(test, "time", fmt::format("{:.3f}", result.seconds));
  if (result.status == Status::skipped) {
    set_attribute(test.append_child("skipped"), "message", result.message);
  }
  if (result.status == Status::failed) {
    const pugi::xml_node failure = test.append_child("failure");
    set_attribute(failure, "message", result.message);
    const std::string repeat = result.repeat.empty() ? "" : "\nrepeat: " + result.repeat;
    failure.text() = printable(result.output + repeat).c_str();
  }
}

void add_properties(pugi::xml_node suite, const Report& report) {
  pugi::xml_node properties = suite.append_child("properties");
  const auto add = [&](const std::string& name, const std::string& value) {
    const pugi::xml_node property = properties.append_child("property");
    set_attribute(property, "name", name);
    set_attribute(property, "value", value);
  };
  add("verdict", report.verdict_text());
  for (const auto& [label, value] : report.facts()) {
    add(replace_all(lowercase(label), " ", "-"), value);
  }
}

Status status_of(Verdict verdict) {
  if (verdict == Verdict::passed) {
    return Status::passed;
  }
  return verdict == Verdict::failed ? Status::failed : Status::skipped;
}

void add_test_suite(pugi::xml_node suites, Check check, const Report& report) {
  // The check itself is a case wherever its tests do not show its verdict.
  if (check.cases.empty() ||
      (check.verdict() != Verdict::passed && check.count(Status::failed) == 0)) {
    const Status status = status_of(check.verdict());
    CaseResult& whole = check.cases.emplace_back(
        check.name, status, (status == Status::skipped ? "not-verified: " : "") + check.summary);
    whole.output = join(check.details, "\n");
  }
  pugi::xml_node suite = suites.append_child("testsuite");
  set_attribute(suite, "name", check.name);
  set_attribute(suite, "tests", std::to_string(check.cases.size()));
  set_attribute(suite, "failures", std::to_string(check.count(Status::failed)));
  set_attribute(suite, "errors", "0");
  set_attribute(suite, "skipped", std::to_string(check.count(Status::skipped)));
  add_properties(suite, report);
  for (const auto& result : check.cases) {
    add_test_case(suite, check.name, result);
  }
}

}  // namespace

std::string junit_report(const Report& report) {
  Checks checks = report.verification.checks;
  if (report.error) {
    checks.push_back(Check::failed("cuda-ci", report.error->cause(), report.error->what()));
  }
  pugi::xml_document document;
  const pugi::xml_node suites = document.append_child("testsuites");
  set_attribute(suites, "name", "cuda-ci");
  for (const auto& check : checks) {
    add_test_suite(suites, check, report);
  }
  std::ostringstream xml;
  document.save(xml, "  ");
  return xml.str();
}

void publish_junit(const Report& report, const ReportOptions& options) {
  if (!options.junit.empty() && report.verifies) {
    replace_file(options.junit, junit_report(report));
  }
}

}  // namespace cudaci
