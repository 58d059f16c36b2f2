#include <boost/pfr/core.hpp>

#include "app/invocation.hpp"
#include "base/formats/json.hpp"
#include "base/os/files.hpp"
#include "config/action_inputs.hpp"
#include "unit/support.hpp"

namespace cudaci {
namespace {

/// Every field of a value, however deep, as text.
template <class Value>
std::string spelled_out(const Value& value) {
  std::string text;
  const auto add = [&](const auto& part) { text += spelled_out(part) + ","; };
  if constexpr (std::is_convertible_v<Value, std::string>) {
    text = value;
  } else if constexpr (std::is_arithmetic_v<Value>) {
    text = std::to_string(value);
  } else if constexpr (std::is_enum_v<Value>) {
    text = std::to_string(static_cast<int>(value));
  } else if constexpr (std::is_same_v<Value, Specifier>) {
    text = value.text();
  } else if constexpr (std::is_same_v<Value, KernelSpec>) {
    text = value.name;  // The rest names the place where it was written.
  } else if constexpr (std::ranges::range<Value>) {
    std::ranges::for_each(value, add);
  } else if constexpr (requires { value.has_value(); }) {
    text = value ? spelled_out(*value) : "none";
  } else if constexpr (requires { value.second; }) {
    add(value.first);
    add(value.second);
  } else {
    boost::pfr::for_each_field(value, add);
  }
  return "{" + text + "}";
}

/// A value that is not the default, and reads the same as a text and as YAML.
std::string sample_for(const Option& option) {
  const Variables special{{"cuda-version", "13.10"},
                          {"source", "wheels"},
                          {"components", "[cublas, nccl>=2.29]"},
                          {"arch", "[80, 90a]"},
                          {"store-size", "3G"},
                          {"cache.size", "3G"},
                          {"http-timeout", "2m"},
                          {"verify.timeout", "2m"},
                          {"verify.shard", "2/3"},
                          {"build.shard", "2/3"},
                          {"build.time-limit", "2m"},
                          {"verify.timing-margin", "5%"},
                          {"verify.min-coverage", "5%"},
                          {"verify.min-changed-coverage", "5%"},
                          {"verify.tests", "[{run: ./t, gpus: 2}]"},
                          {"verify.budgets", "[{spills: 0}]"},
                          {"verify.sanitizers", "[memcheck]"},
                          {"verify.kernels",
                           "[{kernel: k, file: k.cu, grid: 1, block: 1, args: {y: 'out f32[1]'}, "
                           "reference: 'r.py:k'}]"}};
  if (special.contains(option.key)) {
    return special.at(option.key);
  }
  switch (option.type) {
    case Option::Type::choice:
      return option.choices.back();
    case Option::Type::boolean:
      return option.default_value == "true" ? "false" : "true";
    case Option::Type::number:
      return "7";
    case Option::Type::map:
      return "{A: b}";
    default:
      return "sample";
  }
}

}  // namespace

TEST_CASE("each setting is the same as a flag, a variable, an input, a key and a bundle's key") {
  const TemporaryFolder folder;
  const fs::path config = folder.path() / "config.yml";
  const Environment home(Variables{{"HOME", "/home"}});
  Secrets secrets;
  const auto loaded = [&](const GivenValues& given, const Environment& environment,
                          const fs::path& bundles_config = {}) {
    Settings settings =
        Invocation{{}, environment.in(folder.path()), secrets, given}.read_settings(bundles_config);
    settings.config.clear();
    return spelled_out(settings);
  };
  for (const auto& option : all_options()) {
    if (option.reach != Option::Reach::everywhere) {
      continue;
    }
    CAPTURE(option.key);
    const std::string value = sample_for(option);
    write_file(config, fmt::format("{}: {}\n", replace_all(option.key, ".", ":\n  "), value));
    const std::string as_flag = loaded({{option.name(), value, "a flag"}}, home);
    CHECK(as_flag != loaded({}, home));
    CHECK(loaded({}, home.with({{option.variable(), value}})) == as_flag);
    CHECK(loaded(read_action_inputs(to_text({{option.name(), value}}), all_options(), secrets),
                 home) == as_flag);
    CHECK(loaded({{"config", config, "a flag"}}, home) == as_flag);
    CHECK(loaded({}, home, config) == as_flag);
  }
}

}  // namespace cudaci
