#include "gpu/lease.hpp"

#include <future>

#include "base/os/clock.hpp"
#include "unit/support.hpp"

namespace cudaci {
namespace {

/// Asks for a lease on another thread, as another runner would.
std::future<Lease> asking(const std::function<Lease()>& lease) {
  return std::async(std::launch::async, lease);
}

bool waits(const std::future<Lease>& lease) {
  return lease.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout;
}

}  // namespace

TEST_CASE("slots spread over the GPUs, and one more waits for a free one") {
  const TemporaryFolder folder;
  const FileLockPool pool(folder.path(), {Gpu{"a"}, Gpu{"b"}}, 2);
  std::vector<Lease> held;
  std::string order;
  for (std::size_t i = 0; i < pool.slot_count(); ++i) {
    order += held.emplace_back(pool.lease_slot(0)).uuids().at(0);
  }
  CHECK(order == "abab");
  auto fifth = asking([&] { return pool.lease_slot(0); });
  CHECK(waits(fifth));
  held.pop_back();
  CHECK(fifth.get().uuids() == Strings{"b"});
}

TEST_CASE("a GPU in exclusive-process mode has one slot") {
  const TemporaryFolder folder;
  const FileLockPool pool(folder.path(), {Gpu{.uuid = "a", .is_exclusive = true}, Gpu{"b"}}, 3);
  std::vector<Lease> held;
  std::string order;
  for (std::size_t i = 0; i < pool.slot_count(); ++i) {
    order += held.emplace_back(pool.lease_slot(0)).uuids().at(0);
  }
  CHECK(order == "abbb");
  CHECK((!held[0].is_shared && held[1].is_shared));
}

TEST_CASE("a test gets numbers unless one of its GPUs has none") {
  const Gpu numbered{.uuid = "GPU-a", .number = "3"};
  CHECK(Lease{{numbered}}.confine({}).get("CUDA_VISIBLE_DEVICES") == "3");
  CHECK(Lease{{numbered, Gpu{"MIG-b"}}}.confine({}).get("CUDA_VISIBLE_DEVICES") == "GPU-a,MIG-b");
}

TEST_CASE("a whole GPU is one that nobody uses") {
  const TemporaryFolder folder;
  const FileLockPool pool(folder.path(), {Gpu{"a"}, Gpu{"b"}}, 4);
  const Lease slot = pool.lease_slot(0);
  const Lease whole = pool.lease_whole(1, 0);
  CHECK(whole.uuids() == Strings{"b"});
  CHECK(pool.lease_slot(1).uuids() == Strings{"a"});
}

TEST_CASE("a test that waits for a whole GPU is served before later ones") {
  const TemporaryFolder folder;
  const FileLockPool pool(folder.path(), {Gpu{"a"}}, 4);
  std::optional<Lease> first = pool.lease_slot(0);
  auto whole = asking([&] { return pool.lease_whole(1, 0); });
  while (FileLock::try_acquire(folder.path() / "a.gate", FileLock::Mode::shared)) {
    system_clock().sleep(0.001);
  }
  auto later = asking([&] { return pool.lease_slot(0); });
  CHECK(waits(later));
  first.reset();
  std::optional<Lease> granted = whole.get();
  CHECK(waits(later));
  granted.reset();
  CHECK(later.get().uuids() == Strings{"a"});
}

}  // namespace cudaci
