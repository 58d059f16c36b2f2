#pragma once

#include <cstdint>

#include "config/kernel_spec.hpp"
#include "packages/package.hpp"
#include "util/environment.hpp"
#include "util/units.hpp"
namespace cudaci {

struct BuildSettings {
  std::string system;
  Strings before;
  Strings command;
  Strings args;
  std::string preset;
  Strings targets;
  std::string generator;
  fs::path dir;
  Strings import;
  std::string installer;
  bool isolation = false;
  bool deps = false;
  bool jit = false;
  fs::path bundle;
  std::string prebuilt;
  /// 0 where it is to be derived.
  unsigned jobs = 0;
  unsigned nvcc_threads = 0;
};

struct BazelSettings {
  std::string cuda;
  std::string remote_cache;
  bool remote_cache_write = false;
  std::string remote_executor;
  Strings test_targets;
  Strings multi_gpu_test_targets;
};

struct CacheSettings {
  bool enabled = true;
  fs::path dir;
  std::uint64_t size = 0;
  std::string remote;
  std::string remote_read_only;
  std::string ccache_url;
  std::string ccache_sha256;
};

/// What a test needs of the GPUs.
struct GpuNeed {
  unsigned count = 1;
  /// Shares with no other test. Several GPUs are always taken whole.
  bool whole = false;
};

/// An item of `verify.tests`.
struct TestCommand {
  std::string name;
  std::string run;
  fs::path cwd;
  Variables env;
  GpuNeed gpus;
  double timeout = 0;
};

struct SanitizerSettings {
  std::string tool;
  /// Patterns for the names of tests.
  Strings only;
  Strings except;
  Strings args;
  fs::path suppressions;
  double timeout = 0;
};

struct ResourceBudget {
  /// A pattern for the kernel's name.
  std::string kernel = "*";
  /// By "registers", "stack", "shared" or "spills".
  std::map<std::string, std::uint64_t> limits;
};

struct Shard {
  /// Counts from 1.
  unsigned index = 1;
  unsigned count = 1;

  bool takes(std::size_t position) const { return position % count == index - 1; }
};

struct VerifySettings {
  std::string gpu;
  /// "ctest", "pytest", "bazel", "commands" or "none"; empty for the build system's own suite.
  std::string suite;
  std::vector<TestCommand> commands;
  Strings args;
  Variables env;
  Strings only;
  Strings labels;
  Strings exclude_labels;
  Shard shard;
  double timeout = 0;
  unsigned slots = 0;
  fs::path lease_dir;
  Strings binaries;
  std::vector<ResourceBudget> budgets;
  fs::path baseline;
  fs::path save_baseline;
  double timing_margin = 0;
  double min_coverage = 0;
  std::vector<SanitizerSettings> sanitizers;
  std::vector<KernelSpec> kernels;
  fs::path junit;
};

struct ActionSettings {
  std::string enable_cache;
  bool restore_cache = true;
  bool save_cache = true;
  std::string cache_suffix;
};

/// Every setting, after all sources are merged. The option table describes each.
struct Settings {
  fs::path project;
  /// The config file that was read; empty if there is none.
  fs::path config;
  bool json = false;
  Strings stages;

  std::string cuda_version;
  std::string source;
  Wanted components;
  /// Spellings that Architecture reads, or keywords.
  Strings arch;
  std::string host_compiler;
  std::string python;
  Variables env;
  /// The names that `env` gives a null.
  Strings unset_env;
  std::string image;
  std::string image_engine;
  std::string image_user;
  Strings image_args;
  std::string toolkit_image;

  std::string index_url;
  std::string archives_url;
  fs::path store;
  std::uint64_t store_size = 0;
  bool locked = false;
  bool offline = false;
  double http_timeout = 0;
  unsigned http_retries = 0;
  std::string changed_since;

  BuildSettings build;
  BazelSettings bazel;
  CacheSettings cache;
  VerifySettings verify;
  ActionSettings action;
};

}  // namespace cudaci
