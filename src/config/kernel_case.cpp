#include "config/kernel_case.hpp"

#include <cmath>

#include "base/text/suggest.hpp"
#include "config/values.hpp"

namespace cudaci {
namespace {

constexpr std::size_t k_most_cases = 1000;
constexpr long double k_largest_count = 1e15;
constexpr const char* k_argument_hint =
    "write a scalar as 'f32 = 2.5', and a buffer as 'in f32[n]', 'out f16[m, n]' or 'inout i32[n] "
    "= 0'";

/// Splits at the commas that no bracket encloses.
Strings split_outside_brackets(std::string_view text) {
  Strings parts(1);
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (c == ',' && depth == 0) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

long double value_of(const YamlNode& where, std::string_view expression, const Bindings& sizes) {
  try {
    return evaluate(expression, sizes);
  } catch (const Error& problem) {
    throw where.error(problem.what(), problem.hint());
  }
}

std::uint64_t count_of(const YamlNode& where, std::string_view expression, const Bindings& sizes,
                       long double least, long double most) {
  const long double value = value_of(where, expression, sizes);
  if (value < least || value > most || value != std::trunc(value)) {
    throw where.error(fmt::format("'{}' gives {}", trim(expression), value),
                      fmt::format("it must be a whole number from {:.0f} to {:.0f}", least, most));
  }
  return static_cast<std::uint64_t>(value);
}

/// Puts the sizes in place of {n} and its like.
fs::path with_sizes(std::string path, const Bindings& sizes) {
  for (const auto& [name, value] : sizes) {
    path = replace_all(path, "{" + name + "}", fmt::format("{:.0f}", value));
  }
  return path;
}

std::vector<Bindings> combinations(const YamlNode& sizes) {
  if (!sizes.is_map()) {
    throw sizes.error("sizes must give names their values", "write sizes: {n: [1, 1000]}");
  }
  std::vector<Bindings> all(1);
  for (const auto& size : sizes.children) {
    const std::vector<YamlNode> values = size.is_list() ? size.children : size.words();
    if (!is_variable_name(size.key) || values.empty()) {
      throw size.error(fmt::format("the size '{}' needs a plain name and a value", size.key),
                       "write n: [1, 1000]");
    }
    if (all.size() * values.size() > k_most_cases) {
      throw size.error(fmt::format("the sizes give more than {} launches", k_most_cases),
                       "try fewer sizes");
    }
    std::vector<Bindings> extended;
    for (Bindings bindings : all) {
      for (const auto& value : values) {
        bindings[size.key] = static_cast<long double>(
            count_of(value, value.required_text(), bindings, 0, k_largest_count));
        extended.push_back(bindings);
      }
    }
    all = std::move(extended);
  }
  return all;
}

std::array<unsigned, 3> read_dimensions(const YamlNode& node, const Bindings& sizes,
                                        const std::array<unsigned, 3>& limits) {
  // YAML splits [ceil_div(n, 16), 2] at both commas, so the items are joined again first.
  Strings texts;
  const auto items = node.is_list() ? node.children : std::vector{node};
  for (const auto& item : items) {
    texts.push_back(item.required_text());
  }
  const Strings expressions = split_outside_brackets(join(texts, ","));
  if (expressions.size() > limits.size()) {
    throw node.error(node.key + " has more than three dimensions",
                     "give x, or x and y, or x, y and z");
  }
  std::array<unsigned, 3> dimensions{1, 1, 1};
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    dimensions[i] = static_cast<unsigned>(count_of(node, expressions[i], sizes, 1, limits[i]));
  }
  return dimensions;
}

void read_fill(KernelArgument& argument, const YamlNode& node, std::string_view fill,
               const Bindings& sizes) {
  constexpr long double highest_default_integer = 100;
  if (fill.ends_with(".npy")) {
    argument.fill = KernelArgument::Fill::file;
    argument.file = with_sizes(std::string(fill), sizes);
  } else if (fill.empty() || fill == "random") {
    argument.value = argument.type.is_integer() ? 0 : -1;
    argument.highest = argument.type.is_integer() ? highest_default_integer : 1;
  } else if (fill.starts_with("random(") && fill.ends_with(')')) {
    const Strings bounds = split_outside_brackets(after(fill.substr(0, fill.size() - 1), "("));
    if (bounds.size() != 2) {
      throw node.error("random takes the least and the greatest value", "write random(-1, 1)");
    }
    argument.value = value_of(node, bounds[0], sizes);
    argument.highest = value_of(node, bounds[1], sizes);
    if (argument.value > argument.highest) {
      throw node.error("random's least value is above its greatest", "swap them");
    }
  } else {
    argument.fill = KernelArgument::Fill::constant;
    argument.value = value_of(node, fill, sizes);
  }
  for (const long double value : {argument.value, argument.highest}) {
    if (!argument.type.holds(value)) {
      throw node.error(fmt::format("{} does not fit the type {} of '{}'", value,
                                   argument.type.name(), argument.name),
                       "change the value or the type");
    }
  }
}

KernelArgument read_argument(const YamlNode& node, const Bindings& sizes) {
  using enum KernelArgument::Role;
  const std::string text = read_text(node);
  const std::string_view declaration = trim(before_any(text, "="));
  std::string_view fill = trim(after(text, "="));
  const Strings words = split(lowercase(before_any(declaration, "[")), " \t");
  const bool is_buffer = declaration.ends_with(']') && contains(declaration, "[");
  const std::map<std::string, KernelArgument::Role> roles{
      {"in", in}, {"out", out}, {"inout", inout}, {"both", inout}};
  if (!is_variable_name(node.key) || words.size() != (is_buffer ? 2 : 1) ||
      (is_buffer && !roles.contains(words[0]))) {
    throw node.error(fmt::format("cannot read the argument '{}: {}'", node.key, text),
                     k_argument_hint);
  }
  const auto type = ElementType::parse(words.back());
  if (!type) {
    throw node.error(fmt::format("unknown type '{}'", words.back()),
                     suggest(words.back(), ElementType::names()));
  }

  KernelArgument argument{.name = node.key,
                          .origin = node.origin,
                          .role = is_buffer ? roles.at(words[0]) : scalar,
                          .type = *type};
  long double count = 1;
  if (is_buffer) {
    for (const auto& extent :
         split_outside_brackets(after(declaration.substr(0, declaration.size() - 1), "["))) {
      argument.shape.push_back(count_of(node, extent, sizes, 1, k_largest_count));
      count *= static_cast<long double>(argument.shape.back());
      if (count > k_largest_count) {
        throw node.error(fmt::format("the buffer '{}' is too big for any GPU", node.key),
                         "try smaller sizes");
      }
    }
  }
  if (argument.role == out && !fill.empty()) {
    throw node.error(fmt::format("'{}' is only written, so it takes no value", node.key),
                     "mark it inout if the kernel reads it");
  }
  if (!is_buffer && fill.empty()) {
    if (!sizes.contains(node.key)) {
      throw node.error(fmt::format("the scalar '{}' has no value", node.key), k_argument_hint);
    }
    fill = node.key;
  }
  read_fill(argument, node, fill, sizes);
  return argument;
}

void read_expected_files(KernelCase& launch, const YamlNode& files) {
  Strings outputs;
  for (const auto& argument : launch.arguments) {
    if (argument.is_output()) {
      outputs.push_back(argument.name);
    }
  }
  files.require_keys_from(outputs);
  for (const auto& name : outputs) {
    launch.expected_files[name] = with_sizes(read_text(files.at(name)), launch.sizes);
  }
}

KernelCase read_case(const YamlNode& entry, const Bindings& sizes) {
  // The limits of every GPU that CUDA 12 and 13 support.
  constexpr unsigned most_threads = 1024;
  constexpr long double most_shared_bytes = 1024 * 1024;
  KernelCase launch{
      .sizes = sizes,
      .grid = read_dimensions(entry.at("grid"), sizes, {2'147'483'647, 65535, 65535}),
      .block = read_dimensions(entry.at("block"), sizes, {most_threads, most_threads, 64})};
  if (launch.block[0] * launch.block[1] * launch.block[2] > most_threads) {
    throw entry.at("block").error(fmt::format("a block has more than {} threads", most_threads),
                                  "make it smaller");
  }
  if (const YamlNode shared = entry.at("shared"); !shared.is_null()) {
    launch.shared_bytes = static_cast<unsigned>(
        count_of(shared, shared.required_text(), sizes, 0, most_shared_bytes));
  }
  const YamlNode arguments = entry.at("args");
  if (!arguments.is_map()) {
    throw arguments.error(
        "args must list the kernel's parameters in order, as 'name: declaration' lines",
        k_argument_hint);
  }
  for (const auto& argument : arguments.children) {
    launch.arguments.push_back(read_argument(argument, sizes));
  }
  if (std::ranges::none_of(launch.arguments, &KernelArgument::is_output)) {
    throw arguments.error("no argument is an output, so nothing could be checked",
                          "mark one out or inout");
  }
  if (const YamlNode files = entry.at("reference").at("files"); !files.is_null()) {
    read_expected_files(launch, files);
  }
  return launch;
}

}  // namespace

std::vector<KernelCase> read_kernel_cases(const YamlNode& entry) {
  std::vector<Bindings> choices;
  for (const auto& sizes : one_or_many(entry.at("sizes"))) {
    for (const auto& choice : combinations(sizes)) {
      add_once(choices, choice);
    }
    if (choices.size() > k_most_cases) {
      throw sizes.error(fmt::format("the sizes give more than {} launches", k_most_cases),
                        "try fewer sizes");
    }
  }
  if (choices.empty()) {
    choices.emplace_back();
  }
  std::vector<KernelCase> cases;
  cases.reserve(choices.size());
  for (const auto& sizes : choices) {
    cases.push_back(read_case(entry, sizes));
  }
  return cases;
}

}  // namespace cudaci
