#pragma once

#include "base/formats/yaml.hpp"
#include "base/os/environment.hpp"
#include "model/verify_options.hpp"

namespace cudaci {

// Readers for the kinds of value that settings take. Each refuses with the value's origin.

std::string read_text(const YamlNode& node);
/// One of `choices`, in any letter case.
std::string read_choice(const YamlNode& node, const Strings& choices);
bool read_boolean(const YamlNode& node);
unsigned read_count(const YamlNode& node, unsigned least, unsigned most);
double read_real(const YamlNode& node);
/// "80" or "80%", as 80.
double read_percentage(const YamlNode& node, double most);
double read_duration(const YamlNode& node);
std::uint64_t read_size(const YamlNode& node);
/// The same, but a small number needs its unit.
std::uint64_t read_disk_size(const YamlNode& node);
/// Made absolute from the environment's folder, with a leading ~ expanded.
fs::path read_path(const YamlNode& node, const Environment& environment);
/// A list, or a text split at commas and white space.
Strings read_words(const YamlNode& node);
/// A list's items as they are; a text split as a shell would, and at a comma before a dash.
Strings read_arguments(const YamlNode& node);
/// A list, or a text with one item a line.
Strings read_lines(const YamlNode& node);
/// The same, but a text that starts with #! is one script.
Strings read_commands(const YamlNode& node);
/// A map, or NAME=value items.
Variables read_variables(const YamlNode& node);

/// Parses a flag's or variable's text if it is written as a YAML map or list.
YamlNode structured(const YamlNode& node);
/// A list's items, or the value alone.
std::vector<YamlNode> one_or_many(const YamlNode& node);

}  // namespace cudaci
