#pragma once

#include "base/os/file_lock.hpp"
#include "base/os/parallel.hpp"

namespace cudaci {

/// GPUs, or a slot on one, held until this object goes or its process dies.
struct Lease {
  Strings uuids;
  std::vector<FileLock> locks;
};

class GpuPool {
 public:
  virtual ~GpuPool() = default;
  virtual std::size_t gpu_count() const = 0;
  virtual std::size_t slot_count() const = 0;
  // Both wait as long as it takes. Callers with different `preferred` numbers spread out.
  virtual Lease lease_slot(std::size_t preferred) const = 0;
  virtual Lease lease_whole(std::size_t count, std::size_t preferred) const = 0;
};

/// Shares GPUs between tests, and between the runners of a host, through file locks.
/// Each GPU has one lock for each slot, one that all its users share, and a gate. A test that
/// has to wait closes the gate, so that it is served before those that come later.
class FileLockPool : public GpuPool {
 public:
  FileLockPool(fs::path folder, Strings uuids, unsigned slots_per_gpu);
  /// One without GPUs, for tests that need none. It has a slot for each core.
  FileLockPool() = default;

  std::size_t gpu_count() const override { return m_uuids.size(); }
  std::size_t slot_count() const override {
    return m_uuids.empty() ? usable_cores() : m_uuids.size() * m_slots_per_gpu;
  }
  Lease lease_slot(std::size_t preferred) const override;
  Lease lease_whole(std::size_t count, std::size_t preferred) const override;

 private:
  std::optional<Lease> try_slot(std::size_t index, bool holds_gate) const;
  std::optional<Lease> try_whole(std::size_t count, std::size_t preferred) const;
  fs::path lock_path(const std::string& uuid, const std::string& name) const {
    return m_folder / (uuid + "." + name);
  }

  fs::path m_folder;
  Strings m_uuids;
  unsigned m_slots_per_gpu = 1;
};

/// Creates the folder of the locks so that runners of every user can use it.
void make_lease_folder(const fs::path& folder);

}  // namespace cudaci
