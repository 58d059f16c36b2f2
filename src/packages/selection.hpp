#pragma once

#include "packages/offer.hpp"

namespace cudaci {

/// Chooses a package for each wanted component and all that those need, sorted by component.
/// `where` says for messages which release and platform the offer is for.
/// Among the versions that will do, those in `preferred` come first.
/// Throws Unsatisfiable.
Packages select_packages(Offer& offer, const Wanted& wanted, const std::string& where,
                         const Wanted& preferred = {});

}  // namespace cudaci
