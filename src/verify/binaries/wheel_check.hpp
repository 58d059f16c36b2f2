#pragma once

#include "verify/binaries/binary_request.hpp"

namespace cudaci {

/// Whether the build's wheels, which are unpacked in that folder, will work on another machine.
Check check_wheels(const BinaryRequest& request, const fs::path& unpacked_wheels);

}  // namespace cudaci
