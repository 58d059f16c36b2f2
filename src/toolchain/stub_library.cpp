#include "toolchain/stub_library.hpp"

#include "base/elf/library_interface.hpp"
#include "base/elf/stub_writer.hpp"
#include "base/os/stub_code.hpp"
#include "toolchain/root_layout.hpp"

namespace cudaci {
namespace {

/// The names that follow `marker` and start with `prefix`, as in "CUresult CUDAAPI cuInit(".
Strings names_after(std::string_view header, std::string_view marker, std::string_view prefix) {
  Strings names;
  for (std::string_view rest = after(header, marker); !rest.empty(); rest = after(rest, marker)) {
    const std::string_view declaration = trim(before_any(rest.substr(0, 200), "(;#"));
    const std::string_view name =
        leading_identifier(declaration.substr(declaration.find_last_of(" *\n") + 1));
    if (name.starts_with(prefix)) {
      names.emplace_back(name);
    }
  }
  return names;
}

/// Adds what lines like "#define cuMemcpy __CUDA_API_PTDS(cuMemcpy_v2)" rename functions to.
Strings with_renamed(Strings names, std::string_view header, std::string_view prefix) {
  for (std::string_view rest = after(header, "#define "); !rest.empty();
       rest = after(rest, "#define ")) {
    const Strings words =
        trim(rest).starts_with(prefix) ? split(before_any(rest, "\n"), " \t()") : Strings();
    if (words.size() == 2 && words[1].starts_with(prefix)) {
      names.push_back(words[1]);
    } else if (words.size() == 3 && words[1].starts_with("__CUDA_API_")) {
      append(names, {words[2], words[2] + "_" + lowercase(after(words[1], "__CUDA_API_"))});
    }
  }
  return names;
}

}  // namespace

Strings declared_driver_functions(std::string_view header) {
  return with_renamed(names_after(header, "CUDAAPI", "cu"), header, "cu");
}

Strings declared_nvml_functions(std::string_view header) {
  return with_renamed(names_after(header, "DECLDIR", "nvml"), header, "nvml");
}

std::string make_stub_library(const std::string& soname, Strings functions, std::uint16_t result) {
  std::ranges::sort(functions);
  functions.erase(std::ranges::unique(functions).begin(), functions.end());
  LibraryInterface library{soname};
  for (const auto& name : functions) {
    library.symbols.push_back({name});
  }
  return write_stub(library, code_that_returns(result));
}

}  // namespace cudaci
