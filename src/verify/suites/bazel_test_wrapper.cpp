#include "verify/suites/bazel_test_wrapper.hpp"

#include "base/os/fingerprint.hpp"
#include "base/os/system.hpp"
#include "gpu/devices.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {

fs::path record_of_target(const fs::path& record, const std::string& label) {
  return record.string() + "-" + short_fingerprint({std::string(after(label, "//"))});
}

int run_bazel_test(const Strings& arguments, Environment environment) {
  constexpr std::ptrdiff_t own_words = 5;
  if (std::ssize(arguments) <= own_words) {
    throw usage_error("this command is only for Bazel to run");
  }
  const FileLockPool pool(arguments[0], gpus_from_json(parse_json_object(arguments[2])),
                          static_cast<unsigned>(parse_number(arguments[1]).value_or(1)));
  const Lease lease =
      arguments[3] == "all" ? pool.lease_whole(pool.gpu_count(), 0) : pool.lease_slot(process_id());
  environment.set(k_record_variable, record_of_target(environment.get(k_record_variable),
                                                      environment.get("TEST_TARGET")));
  return run_attached(
             {{arguments.begin() + own_words, arguments.end()}, lease.confine(environment)})
      .code;
}

}  // namespace cudaci
