#pragma once

#include "toolchain/sources/source.hpp"

namespace cudaci {

// For toolkits whose files are installed elsewhere, or partly so.

/// Publishes a root for them.
void lay_out(Toolkit& toolkit, const Store& store, const RootLayout& layout);

/// Reads a toolkit's release and components from its files, and refuses one that is not what was
/// asked for. `place` names it in that message.
Toolkit describe_adopted(const ToolchainRequest& request, Toolkit toolkit,
                         const std::string& place);

/// A root of a Python's wheels, and of those packages of `resolution` that it has no wheel for.
Toolkit adopt_wheels(const ToolchainRequest& request, const Store& store, Resolver& resolver,
                     const PythonToolkit& installed, const Resolution& resolution);

}  // namespace cudaci
