#pragma once

#include <dlfcn.h>

namespace cudaci {

/// A library that stays loaded for the life of the process.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* name) : m_handle(::dlopen(name, RTLD_NOW)) {}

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
