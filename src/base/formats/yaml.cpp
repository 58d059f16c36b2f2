#include "base/formats/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <sstream>

#include "base/os/files.hpp"
#include "base/text/suggest.hpp"
#include "base/text/units.hpp"

namespace cudaci {
namespace {

constexpr std::size_t k_largest_file = k_mib;
constexpr std::size_t k_deepest = 16;
constexpr std::size_t k_most_values = 100'000;
constexpr std::size_t k_most_text = 4 * k_mib;

/// Builds the tree from the parser's events, so that the limits hold while it grows.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string name, LineNumbers line_numbers)
      : m_name(std::move(name)), m_line_numbers(line_numbers) {}

  YamlNode root;

  std::string origin(const YAML::Mark& mark) const {
    return m_line_numbers == LineNumbers::shown
               ? fmt::format("{}:{}", m_name, std::max(mark.line, 0) + 1)
               : m_name;
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add_leaf({.origin = origin(mark)}, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode node{.kind = YamlNode::Kind::scalar, .text = value, .origin = origin(mark)};
    if (value.find('\0') != std::string::npos) {
      throw node.error("a value holds a NUL character", "remove it");
    }
    add_leaf(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!m_anchors.contains(anchor)) {
      throw usage_error(origin(mark) + ": an alias refers to the value that contains it",
                        "write the value out");
    }
    add_leaf(m_anchors.at(anchor), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open({.kind = YamlNode::Kind::list, .origin = origin(mark)}, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open({.kind = YamlNode::Kind::map, .origin = origin(mark)}, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct OpenNode {
    YamlNode node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<YamlNode> pending_key;
    std::set<std::string> keys;
  };

  void count(const YamlNode& node, std::size_t depth) {
    if (depth > k_deepest) {
      throw node.error(fmt::format("nested more than {} levels deep", k_deepest), "flatten it");
    }
    m_text += node.text.size();
    if (++m_values > k_most_values || m_text > k_most_text) {
      throw node.error(fmt::format("more than {} values or {} once aliases are expanded",
                                   k_most_values, format_size(k_most_text)),
                       "use fewer aliases");
    }
    for (const auto& child : node.children) {
      count(child, depth + 1);
    }
  }

  void add_leaf(YamlNode node, YAML::anchor_t anchor) {
    count(node, m_open.size());
    attach(std::move(node), anchor);
  }

  void open(YamlNode node, YAML::anchor_t anchor) {
    count(node, m_open.size());
    m_open.push_back({.node = std::move(node), .anchor = anchor});
  }

  /// YAML's `<<` key: the map's own keys win, and then those of the earlier of several.
  static void merge_into(YamlNode& map) {
    const auto found = std::ranges::find(map.children, "<<", &YamlNode::key);
    if (found == map.children.end()) {
      return;
    }
    const YamlNode merged = std::move(*found);
    map.children.erase(found);
    std::set<std::string> keys;
    std::ranges::transform(map.children, std::inserter(keys, keys.end()), &YamlNode::key);
    const auto others = merged.is_list() ? merged.children : std::vector{merged};
    for (const auto& other : others) {
      if (!other.is_map()) {
        throw merged.error("'<<' takes a map, or a list of maps",
                           "give it an alias, as in `<<: *defaults`");
      }
      std::ranges::copy_if(other.children, std::back_inserter(map.children),
                           [&](const YamlNode& child) { return keys.insert(child.key).second; });
    }
  }

  void close() {
    OpenNode closed = std::move(m_open.back());
    m_open.pop_back();
    merge_into(closed.node);
    attach(std::move(closed.node), closed.anchor);
  }

  void attach(YamlNode node, YAML::anchor_t anchor) {
    node.key.clear();
    if (anchor != YAML::NullAnchor) {
      m_anchors[anchor] = node;
    }
    if (m_open.empty()) {
      if (!root.is_null() && !node.is_null()) {
        throw node.error("a second document starts here", "remove the '---' before it");
      }
      if (root.is_null()) {
        root = std::move(node);
      }
      return;
    }
    OpenNode& parent = m_open.back();
    if (parent.node.is_map() && !parent.pending_key) {
      if (!node.is_scalar()) {
        throw node.error("a key must be plain text", "check the indentation and brackets");
      }
      if (!parent.keys.insert(node.text).second) {
        throw node.error(fmt::format("'{}' is given twice", node.text), "keep one of them");
      }
      parent.pending_key = std::move(node);
      return;
    }
    if (parent.pending_key) {
      node.key = std::move(parent.pending_key->text);
      node.origin = std::move(parent.pending_key->origin);
      parent.pending_key.reset();
    }
    parent.node.children.push_back(std::move(node));
  }

  std::string m_name;
  LineNumbers m_line_numbers;
  std::vector<OpenNode> m_open;
  std::map<YAML::anchor_t, YamlNode> m_anchors;
  std::size_t m_values = 0;
  std::size_t m_text = 0;
};

/// YAML ends a line at a lone CR too, but yaml-cpp does not.
std::string with_line_feeds(std::string_view text) {
  return contains(text, "\n") ? std::string(text) : replace_all(text, "\r", "\n");
}

}  // namespace

YamlNode YamlNode::at(std::string_view wanted) const {
  const auto found = std::ranges::find(children, wanted, &YamlNode::key);
  return found != children.end() ? *found : YamlNode{.key = std::string(wanted), .origin = origin};
}

Error YamlNode::error(const std::string& message, std::string hint) const {
  return usage_error(origin + ": " + message, std::move(hint));
}

const std::string& YamlNode::required_text() const {
  const std::string name = key.empty() ? "this item" : "'" + key + "'";
  if (is_null()) {
    throw error(name + " has no value", "give it one");
  }
  if (!is_scalar()) {
    throw error(name + " takes a single value, not a list or a map",
                "quote the value if it holds ': ' or brackets");
  }
  return text;
}

std::vector<YamlNode> YamlNode::items() const {
  if (is_null() || is_list()) {
    return children;
  }
  const std::string_view written = trim(text);
  if (written.starts_with('[') && written.ends_with(']')) {
    return parse_yaml(written, origin, LineNumbers::left_out).children;
  }
  return {*this};
}

std::vector<YamlNode> YamlNode::words() const {
  std::vector<YamlNode> found;
  for (const auto& item : items()) {
    for (auto& word : split(item.required_text(), ",; \t\n")) {
      found.push_back(
          {.kind = Kind::scalar, .text = std::move(word), .key = key, .origin = item.origin});
    }
  }
  return found;
}

void YamlNode::require_keys_from(const Strings& known) const {
  if (!is_map()) {
    throw error("expected 'key: value' lines here", "the keys are: " + join(known, ", "));
  }
  for (const auto& child : children) {
    if (!has(known, child.key)) {
      throw child.error(fmt::format("unknown key '{}'", child.key), suggest(child.key, known));
    }
  }
}

YamlNode parse_yaml(std::string_view text, const std::string& name, LineNumbers line_numbers) {
  if (text.size() > k_largest_file) {
    throw usage_error(fmt::format("{} is larger than {}", name, format_size(k_largest_file)),
                      "check that this is the right file");
  }
  TreeBuilder builder(name, line_numbers);
  std::istringstream stream{with_line_feeds(text)};
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& problem) {
    throw usage_error(
        fmt::format("{}: not valid YAML: {}", builder.origin(problem.mark), problem.msg),
        "indent with spaces, close every bracket, and quote values that hold ': ' or '#'");
  }
  return std::move(builder.root);
}

YamlNode read_yaml_file(const fs::path& path, const fs::path& shown_from) {
  if (!is_file(path)) {
    throw usage_error("there is no file " + path.string(), "check the path");
  }
  Fd::for_reading(path);  // Names the cause if it cannot be read.
  const fs::path shown = !shown_from.empty() && is_within(path, shown_from)
                             ? path.lexically_relative(shown_from)
                             : path;
  return parse_yaml(read_file_start(path, k_largest_file + 1), shown);
}

}  // namespace cudaci
