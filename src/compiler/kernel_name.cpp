#include "compiler/kernel_name.hpp"

#include <cxxabi.h>

#include <cstdlib>

#include "base/os/process.hpp"

namespace cudaci {

namespace {

/// libstdc++ refuses a symbol of over 1,024 characters, as CUTLASS's are. binutils has the same
/// demangler, and a flag that lifts the limit.
std::string demangle_long(const std::string& symbol) {
  static std::mutex mutex;
  static std::map<std::string, std::string> known;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = known.try_emplace(symbol);
  if (const Environment environment = Environment::current();
      is_new && environment.find_program("c++filt")) {
    const TemporaryFolder scratch;
    write_file(scratch.path() / "symbol", symbol);
    entry->second = trim(capture({{"c++filt", "--no-recurse-limit", "--no-verbose", "@symbol"},
                                  environment,
                                  scratch.path()})
                             .out);
  }
  return entry->second;
}

std::string demangle(const std::string& symbol) {
  constexpr std::size_t longest_for_libstdcxx = 1024;
  if (!symbol.starts_with("_Z")) {
    return {};
  }
  if (symbol.size() > longest_for_libstdcxx) {
    return demangle_long(symbol);
  }
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : "";
}

}  // namespace

KernelName KernelName::of(const std::string& symbol) {
  // Relocatable code puts a prefix before the names of static kernels.
  const std::string mangled = symbol.starts_with("__nv_static_") && contains(symbol, "__Z")
                                  ? "_Z" + std::string(after(symbol, "__Z"))
                                  : symbol;
  const std::string demangled = demangle(mangled);
  std::string_view text = demangled;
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
