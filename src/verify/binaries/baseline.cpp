#include "verify/binaries/baseline.hpp"

#include "base/os/files.hpp"
#include "base/os/log.hpp"
#include "base/text/units.hpp"

namespace cudaci {
namespace {

constexpr std::uint64_t k_format = 1;

/// A tool that rewrites the file may quote its numbers.
std::optional<double> number_in(const Json& value) {
  if (value.is_string()) {
    return parse_real(trim(value.get<std::string>()));
  }
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

void require_numbers(const Json& value, int depth, const std::string& place) {
  if (depth == 0 ? !number_in(value) : !value.is_object()) {
    throw usage_error(fmt::format("{} is not {}", place, depth == 0 ? "a number" : "an object"),
                      "correct it, or remove the file and use verify.save-baseline");
  }
  for (auto child = value.begin(); depth > 0 && child != value.end(); ++child) {
    require_numbers(child.value(), depth - 1, place + " > " + child.key());
  }
}

Json read_baseline(const fs::path& file) {
  if (!is_present(file)) {
    return Json::object();
  }
  Json baseline = read_json_object(file);
  if (size_member(baseline, "baseline-version") != k_format) {
    throw usage_error(file.string() + " is not a baseline that this cuda-ci reads",
                      "name another file, or remove it and use verify.save-baseline");
  }
  require_numbers(member(baseline, "figures"), 3, file.string() + ": figures");
  return baseline;
}

}  // namespace

Baseline::Baseline(const fs::path& file) : m_earlier(read_baseline(file)) {
  if (!file.empty() && !is_present(file)) {
    log::warn(
        "there is no baseline {}, so nothing is compared with it; write one with "
        "verify.save-baseline",
        file.string());
  }
}

std::optional<double> Baseline::earlier(const std::string& group, const std::string& kernel,
                                        const std::string& figure) const {
  const Json& value = member(member(member(member(m_earlier, "figures"), group), kernel), figure);
  return number_in(value);
}

void Baseline::record(const std::string& group, const std::string& kernel,
                      const std::string& figure, const Json& value) {
  m_current[group][kernel][figure] = value;
}

void Baseline::save(const fs::path& file, const Json& code) const {
  Json figures = read_baseline(file).value("figures", Json::object());
  figures.merge_patch(m_current);
  replace_file(
      file, to_text({{"baseline-version", k_format}, {"figures", figures}, {"code", code}}) + "\n");
}

}  // namespace cudaci
