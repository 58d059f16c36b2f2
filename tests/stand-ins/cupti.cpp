// A stand-in for libcupti.so. With STAND_IN_CUPTI_BUSY it refuses, as when a profiler holds it.

#include <cstdlib>

#include "driver.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int cuptiSubscribe(void** subscriber, Callback callback, void* /*user*/) {
  constexpr int multiple_subscribers_not_supported = 39;
  *subscriber = reinterpret_cast<void*>(callback);
  return std::getenv("STAND_IN_CUPTI_BUSY") != nullptr ? multiple_subscribers_not_supported : 0;
}

extern "C" int cuptiEnableDomain(std::uint32_t /*enable*/, void* subscriber, int /*domain*/) {
  stand_in_subscribe(reinterpret_cast<Callback>(subscriber));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
