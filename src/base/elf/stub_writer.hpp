#pragma once

#include "base/elf/library_interface.hpp"

namespace cudaci {

/// A library for this machine with this interface. Every function runs `code`, and all data is
/// zero. It is written directly, so that setting up needs no compiler.
std::string write_stub(const LibraryInterface& interface, std::string_view code);

}  // namespace cudaci
