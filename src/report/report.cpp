#include "report/report.hpp"

namespace cudaci {
namespace {

/// The length of the valid UTF-8 character that `text` starts with, which XML allows too; else 0.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t i) {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U;
  };
  if (byte(0) < 0x80) {
    return (byte(0) >= ' ' && byte(0) != 0x7F) || byte(0) == '\n' || byte(0) == '\t' ? 1 : 0;
  }
  const std::size_t length =
      2 + static_cast<std::size_t>(byte(0) >= 0xE0) + static_cast<std::size_t>(byte(0) >= 0xF0);
  unsigned code = byte(0) & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) {
      return 0;
    }
    code = code << 6U | (byte(i) & 0x3FU);
  }
  const bool is_shortest = code >= std::array{0xA0U, 0x800U, 0x10000U}.at(length - 2);
  const bool is_allowed =
      code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) && code != 0xFFFE && code != 0xFFFF;
  return byte(0) >= 0xC2 && byte(0) <= 0xF4 && is_shortest && is_allowed ? length : 0;
}

}  // namespace

std::string printable(std::string_view text, std::size_t limit) {
  std::string result;
  for (std::string_view rest = text; !rest.empty();) {
    if (result.size() >= limit) {
      return result + "…";
    }
    const std::size_t length = character_length(rest);
    if (rest.starts_with("\033[")) {
      rest.remove_prefix(std::min(rest.find_first_not_of("0123456789;?", 2), rest.size() - 1) + 1);
    } else {
      if (!rest.starts_with('\r')) {
        result += length > 0 ? rest.substr(0, length) : "?";
      }
      rest.remove_prefix(std::max<std::size_t>(length, 1));
    }
  }
  return result;
}

void publish(const Report& report, const ReportOptions& options) {
  for (const auto format : {publish_to_github, publish_junit, publish_json}) {
    format(report, options);
  }
}

void Report::mask(const Secrets& secrets) {
  std::vector<std::string*> texts;
  for (auto& annotation : annotations) {
    texts.push_back(&annotation.message);
  }
  for (auto& check : verification.checks) {
    append(texts, {&check.summary, &check.hint});
    for (auto& detail : check.details) {
      texts.push_back(&detail);
    }
    for (auto& annotation : check.annotations) {
      texts.push_back(&annotation.message);
    }
    for (auto& result : check.cases) {
      append(texts, {&result.name, &result.message, &result.output, &result.repeat});
    }
  }
  shown_variables = setup ? setup->exports.variables() : Variables();
  for (auto& [name, value] : shown_variables) {
    if (setup && setup->exports.is_given(name)) {
      texts.push_back(&value);
    }
  }
  for (std::string* text : texts) {
    *text = secrets.mask(*text);
  }
  if (error) {
    error = Error(error->code(), secrets.mask(error->what()), secrets.mask(error->hint()))
                .because(error->cause());
  }
}

Verdict Report::verdict() const {
  if (error && error->code() == ExitCode::failed) {
    return Verdict::failed;
  }
  const Verdict checked = verdict_of(verification.checks);
  return error && checked == Verdict::passed ? Verdict::not_verified : checked;
}

std::string Report::verdict_text() const {
  Strings limits;
  if (verdict() == Verdict::passed && std::string_view(scope()) == "build") {
    limits.emplace_back("build only");
  }
  if (build && build->is_quick) {
    limits.emplace_back("quick build");
  }
  return name_of(verdict()) + (limits.empty() ? "" : " (" + join(limits, ", ") + ")");
}

std::string Report::tests_not_run_text() const {
  const auto& count = verification.tests_not_run;
  return count ? fmt::format("{}, for want of a GPU", *count) : "all; they cannot be listed here";
}

ExitCode Report::exit_code() const {
  return error ? error->code()
               : exit_code_of(verification.checks, verifies ? gpu_mode : GpuMode::optional);
}

std::vector<std::pair<std::string, std::string>> Report::facts() const {
  std::vector<std::pair<std::string, std::string>> known;
  if (setup) {
    const Toolchain& toolchain = setup->toolchain;
    known.emplace_back("Toolchain", fmt::format("CUDA {} from {}", toolchain.cuda_version.text(),
                                                toolchain.source));
    if (toolchain.host_compiler) {
      known.emplace_back("Host compiler", toolchain.host_compiler->describe());
    }
  }
  if (verifies && gpu_mode != GpuMode::off) {
    known.emplace_back("GPU", verification.gpus.describe());
  }
  if (verification.tests_not_run != 0) {
    known.emplace_back("Tests not run", tests_not_run_text());
  }
  if (verification.gpus.driver) {
    known.emplace_back("Driver", "for CUDA " + verification.gpus.driver->text());
  }
  if (build && !build->commit.empty()) {
    known.emplace_back("Commit", build->commit);
  }
  return known;
}

}  // namespace cudaci
