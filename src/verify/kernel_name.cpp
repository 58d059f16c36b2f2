#include "verify/kernel_name.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
namespace cudaci {

KernelName KernelName::of(const std::string& symbol) {
  // Relocatable code puts a prefix before the names of static kernels.
  const std::string mangled = symbol.starts_with("__nv_static_") && contains(symbol, "__Z")
                                  ? "_Z" + std::string(after(symbol, "__Z"))
                                  : symbol;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      mangled.starts_with("_Z") ? abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr)
                                : nullptr,
      std::free);
  std::string_view text = demangled ? demangled.get() : "";
  if (!text.ends_with(')')) {
    return {symbol};
  }
  if (text.starts_with("void ")) {
    text = after(text, " ");
  }

  Strings parameters;
  std::size_t end = text.size() - 1;
  std::size_t at = end;
  for (int depth = 1; depth > 0 && at-- > 0;) {
    depth += static_cast<int>(text[at] == ')' || text[at] == '>') -
             static_cast<int>(text[at] == '(' || text[at] == '<');
    if (depth == 0 || (depth == 1 && text[at] == ',')) {
      if (end > at + 1) {
        parameters.emplace(parameters.begin(), trim(text.substr(at + 1, end - at - 1)));
      }
      end = at;
    }
  }
  return {std::string(text.substr(0, end)), parameters};
}

}  // namespace cudaci
