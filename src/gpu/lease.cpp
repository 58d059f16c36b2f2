#include "gpu/lease.hpp"

#include "base/os/clock.hpp"

namespace cudaci {

void make_lease_folder(const fs::path& folder) {
  if (is_folder(folder)) {
    return;
  }
  make_folders(folder);
  std::error_code not_ours;
  fs::permissions(folder, fs::perms::all | fs::perms::sticky_bit, not_ours);
}

FileLockPool::FileLockPool(fs::path folder, Strings uuids, unsigned slots_per_gpu)
    : m_folder(std::move(folder)), m_uuids(std::move(uuids)), m_slots_per_gpu(slots_per_gpu) {
  make_lease_folder(m_folder);
}

std::optional<Lease> FileLockPool::try_slot(std::size_t index, bool holds_gate) const {
  const std::string& uuid = m_uuids[index % m_uuids.size()];
  if (!holds_gate && !FileLock::try_acquire(lock_path(uuid, "gate"), FileLock::Mode::shared)) {
    return std::nullopt;
  }
  auto slot =
      FileLock::try_acquire(lock_path(uuid, "slot" + std::to_string(index / m_uuids.size())));
  auto use =
      slot ? FileLock::try_acquire(lock_path(uuid, "use"), FileLock::Mode::shared) : std::nullopt;
  if (!use) {
    return std::nullopt;
  }
  Lease lease{{uuid}};
  lease.locks.push_back(std::move(*slot));
  lease.locks.push_back(std::move(*use));
  return lease;
}

Lease FileLockPool::lease_slot(std::size_t preferred) const {
  const std::size_t own_gpu = preferred % m_uuids.size();
  std::optional<FileLock> gate;
  for (double pause = 0.001;; pause = std::min(2 * pause, 0.016)) {
    for (std::size_t i = 0; i < slot_count(); ++i) {
      const std::size_t index = (preferred + i) % slot_count();
      if (auto lease = try_slot(index, gate && index % m_uuids.size() == own_gpu)) {
        return std::move(*lease);
      }
    }
    // Or another runner would take each slot back the moment that it frees it.
    if (!gate) {
      gate = FileLock::try_acquire(lock_path(m_uuids[own_gpu], "gate"));
    }
    system_clock().sleep(pause);
  }
}

std::optional<Lease> FileLockPool::try_whole(std::size_t count, std::size_t preferred) const {
  Lease lease;
  for (std::size_t i = 0; i < m_uuids.size() && lease.uuids.size() < count; ++i) {
    const std::string& uuid = m_uuids[(preferred + i) % m_uuids.size()];
    const auto gate = FileLock::try_acquire(lock_path(uuid, "gate"), FileLock::Mode::shared);
    if (auto use = gate ? FileLock::try_acquire(lock_path(uuid, "use")) : std::nullopt) {
      lease.uuids.push_back(uuid);
      lease.locks.push_back(std::move(*use));
    }
  }
  return lease.uuids.size() == count ? std::optional(std::move(lease)) : std::nullopt;
}

Lease FileLockPool::lease_whole(std::size_t count, std::size_t preferred) const {
  if (auto lease = try_whole(count, preferred)) {
    return std::move(*lease);
  }
  Lease lease;
  for (std::size_t i = 0; i < count; ++i) {
    lease.uuids.push_back(m_uuids[(preferred + i) % m_uuids.size()]);
  }
  // Everyone closes gates in one order, so no two can wait for each other.
  std::ranges::sort(lease.uuids);
  std::vector<FileLock> gates;
  gates.reserve(count);
  for (const auto& uuid : lease.uuids) {
    gates.push_back(FileLock::acquire(lock_path(uuid, "gate")));
  }
  for (const auto& uuid : lease.uuids) {
    lease.locks.push_back(FileLock::acquire(lock_path(uuid, "use")));
  }
  return lease;
}

}  // namespace cudaci
