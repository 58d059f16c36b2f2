#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <utility>

namespace cudaci {

/// A library that stays loaded for the life of the process.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* name) : m_handle(::dlopen(name, RTLD_NOW)) {}

  /// The path of a library in this process that has `part` in it, or null.
  static const char* path_of_loaded(const char* part) {
    using Search = std::pair<const char*, const char*>;
    Search search{part, nullptr};
    ::dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t /*size*/, void* state) {
          auto& [wanted, found] = *static_cast<Search*>(state);
          found = std::strstr(library->dlpi_name, wanted) != nullptr ? library->dlpi_name : nullptr;
          return found != nullptr ? 1 : 0;
        },
        &search);
    return search.second;
  }
  /// Why the last one could not be loaded.
  static const char* problem() { return ::dlerror(); }
  bool is_loaded() const { return m_handle != nullptr; }
  /// Null if it has no such function.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(::dlsym(m_handle, name));
  }

 private:
  void* m_handle;
};

}  // namespace cudaci
