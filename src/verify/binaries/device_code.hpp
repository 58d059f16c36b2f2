#pragma once

#include "base/os/environment.hpp"
#include "model/verification.hpp"

namespace cudaci {

/// Follows `cuobjdump -elf` for one cubin. ptxas marks each instruction that spills a register or
/// loads it back, and relocatable code keeps those marks with each function apart.
class SpillCounter {
 public:
  void read(std::string_view line);
  /// The marks in a function and in all that it may call.
  std::uint64_t spills_from(const std::string& function) const;

 private:
  void read_symbol(std::string_view line);
  void read_call(std::string_view line);

  std::string m_section;
  /// The call graph is in lists, each behind a negative number.
  std::string m_list;
  std::map<std::uint64_t, std::string> m_symbols;
  std::map<std::string, std::uint64_t> m_spills;
  std::multimap<std::string, std::string> m_calls;
};

/// The device code in one built file.
struct DeviceCode {
  fs::path file;
  /// Only targets for which there is a function count: programs also carry empty link stubs.
  std::set<GpuTarget> machine_code;
  std::set<GpuTarget> ptx;
  std::set<std::string> kernels;
  std::vector<KernelResources> resources;

  /// The fingerprints of the fat binaries that it is made of, and of their link's inputs.
  std::set<std::string> pieces;
  /// The source of one unit; empty for a whole file.
  std::string source;
  /// It holds device functions apart from its kernels, which relocatable code does.
  bool has_device_functions = false;
  /// It holds code that is compiled only when it is linked, and that shows no kernels.
  bool has_link_time_code = false;

  void add(const DeviceCode& part);
  bool empty() const { return machine_code.empty() && kernels.empty(); }
  bool runs_on(unsigned capability, bool as_ptx) const;
  /// "sm_80, sm_90a, PTX 90"
  std::string describe() const;
};

/// Reads files with NVIDIA's cuobjdump.
class Cuobjdump {
 public:
  Cuobjdump(fs::path program, Environment environment)
      : m_program(std::move(program)), m_environment(std::move(environment)) {}

  /// Counting spills reads all the code.
  DeviceCode inspect(const fs::path& file, bool counts_spills) const;
  /// The CUDA release, such as "13.0", that made a file's first machine code; empty if it has none.
  std::string release_of(const fs::path& file) const;
  /// Calls `visit` with each line that an option prints.
  void dump(const std::string& option, const fs::path& file,
            const std::function<void(std::string_view)>& visit) const;

 private:
  void read_elf_dump(DeviceCode& code) const;

  fs::path m_program;
  Environment m_environment;
};

}  // namespace cudaci
