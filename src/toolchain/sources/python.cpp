#include "toolchain/sources/python.hpp"

#include "toolchain/sources/adoption.hpp"

namespace cudaci {
namespace {

PythonToolkit installed_wheels(const ToolchainRequest& request) {
  return read_python_toolkit(request.python.inspect(), request.components, request.asked_version());
}

Toolkit adopt_python(const ToolchainRequest& request, const Store& store, Resolver& resolver) {
  const PythonToolkit installed = installed_wheels(request);
  return adopt_wheels(request, store, resolver, installed,
                      installed.missing ? resolver.resolve(*installed.missing) : Resolution());
}

}  // namespace

Source python_source() {
  return {"python", adopt_python,
          [](const ToolchainRequest& request) { return installed_wheels(request).missing; }};
}

}  // namespace cudaci
