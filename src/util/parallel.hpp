#pragma once

#include <cstddef>
#include <functional>

namespace cudaci {

/// The processors that this process may run on.
unsigned usable_cores();

/// Runs `work`, and any thread that it starts, so that our other threads come first.
void run_with_low_priority(const std::function<void()>& work);

/// Calls `work(0)` to `work(count - 1)`, started in order, on up to `threads` threads.
/// After an exception no more are started, and the first one is rethrown.
void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work);

}  // namespace cudaci
