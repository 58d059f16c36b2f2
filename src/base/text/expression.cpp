#include "base/text/expression.hpp"

#include <cmath>
#include <cstdlib>

#include "base/text/error.hpp"
#include "base/text/suggest.hpp"

namespace cudaci {
namespace {

struct Value {
  long double number = 0;
  bool whole = true;
};

class Evaluator {
 public:
  Evaluator(std::string_view text, const Bindings& names)
      : m_text(text), m_rest(text), m_names(names) {}

  long double result() {
    const Value value = sum();
    if (!trim(m_rest).empty()) {
      throw problem(fmt::format("'{}' is left over", trim(m_rest)));
    }
    if (!std::isfinite(value.number)) {
      throw problem("the result is not finite");
    }
    return value.number;
  }

 private:
  Error problem(const std::string& what,
                std::string hint = "use numbers, sizes, + - * / %, min, max and ceil_div") const {
    return usage_error(fmt::format("in '{}', {}", m_text, what), std::move(hint));
  }

  bool take(char symbol) {
    m_rest = trim(m_rest);
    const bool found = m_rest.starts_with(symbol);
    m_rest.remove_prefix(found ? 1 : 0);
    return found;
  }

  void expect(char symbol) {
    if (!take(symbol)) {
      throw problem(fmt::format("a '{}' is missing", symbol));
    }
  }

  long double quotient(Value left, Value right) const {
    if (right.number == 0) {
      throw problem("there is a division by zero");
    }
    return left.number / right.number;
  }

  Value sum() {
    Value left = product();
    for (bool adds = take('+'); adds || take('-'); adds = take('+')) {
      const Value right = product();
      left = {left.number + (adds ? right.number : -right.number), left.whole && right.whole};
    }
    return left;
  }

  Value product() {
    Value left = factor();
    for (m_rest = trim(m_rest); starts_with_any(m_rest, {"*", "/", "%"}); m_rest = trim(m_rest)) {
      const char symbol = m_rest.front();
      m_rest.remove_prefix(1);
      const Value right = factor();
      left.whole = left.whole && right.whole;
      if (symbol == '*') {
        left.number *= right.number;
      } else if (symbol == '%') {
        left.number -= std::trunc(quotient(left, right)) * right.number;
      } else {
        left.number = left.whole ? std::trunc(quotient(left, right)) : quotient(left, right);
      }
    }
    return left;
  }

  Value factor() {
    constexpr int deepest = 32;
    if (++m_depth > deepest) {
      throw problem("the nesting is too deep");
    }
    Value value;
    if (take('-')) {
      value = factor();
      value.number = -value.number;
    } else if (take('(')) {
      value = sum();
      expect(')');
    } else {
      value = !m_rest.empty() && (is_digit(m_rest.front()) || m_rest.front() == '.') ? number()
                                                                                     : named();
    }
    --m_depth;
    return value;
  }

  Value number() {
    const std::string text(m_rest);
    char* end = nullptr;
    const long double value = std::strtold(text.c_str(), &end);
    const std::string_view written(text.c_str(), end);
    if (written.empty()) {
      throw problem("a number is malformed");
    }
    m_rest.remove_prefix(written.size());
    return {value,
            written.starts_with("0x") || written.find_first_of(".eE") == std::string_view::npos};
  }

  Value named() {
    const std::string name(leading_identifier(m_rest));
    if (name.empty()) {
      throw problem("a number or a name is missing");
    }
    m_rest.remove_prefix(name.size());
    if (const auto found = m_names.find(name); found != m_names.end()) {
      return {found->second};
    }
    Strings known{"min", "max", "ceil_div"};
    if (has(known, name)) {
      return call(name);
    }
    for (const auto& binding : m_names) {
      known.push_back(binding.first);
    }
    throw problem(fmt::format("'{}' is unknown", name), suggest(name, known));
  }

  Value call(const std::string& function) {
    expect('(');
    const Value left = sum();
    expect(',');
    const Value right = sum();
    expect(')');
    if (function == "ceil_div") {
      return {std::ceil(quotient(left, right))};
    }
    return (left.number < right.number) == (function == "min") ? left : right;
  }

  std::string_view m_text;
  std::string_view m_rest;
  const Bindings& m_names;
  int m_depth = 0;
};

}  // namespace

long double evaluate(std::string_view expression, const Bindings& names) {
  return Evaluator(expression, names).result();
}

}  // namespace cudaci
