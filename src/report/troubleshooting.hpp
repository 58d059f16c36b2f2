#pragma once

#include "environment/setup.hpp"
#include "model/verification.hpp"

namespace cudaci {

/// The part of the manual that explains an error.
std::string troubleshooting_link(const Error& problem);
/// Its message, its hint and that link.
void show_error(const Error& problem);

}  // namespace cudaci
