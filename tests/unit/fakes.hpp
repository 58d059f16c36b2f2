#pragma once

#include "base/net/http.hpp"
#include "base/os/process.hpp"
#include "gpu/lease.hpp"
#include "unit/support.hpp"

namespace cudaci {

/// Time passes only while someone sleeps.
struct FakeClock : Clock {
  mutable std::atomic<double> seconds = 0;

  double now() const override { return seconds; }
  void sleep(double more) const override { seconds += more; }
};

/// Starts nothing. It notes each command, and lets `play` act it out.
struct FakeProcesses : ProcessRunner {
  std::function<ProcessStatus(const Command&, const OutputSink&)> play;
  mutable std::mutex mutex;
  mutable Strings lines;

  ProcessStatus run(const Command& command, const OutputSink& on_output,
                    const OutputSink& /*on_error*/) const override {
    {
      const std::scoped_lock lock(mutex);
      lines.push_back(shell_join(command.arguments));
    }
    return play ? play(command, on_output) : ProcessStatus();
  }
};

/// Grants every lease at once. Its GPUs are named by their numbers.
struct FakePool : GpuPool {
  std::size_t gpus = 2;
  std::size_t slots = 4;

  std::size_t gpu_count() const override { return gpus; }
  std::size_t slot_count() const override { return slots; }
  Lease lease_slot(std::size_t preferred) const override {
    return {{{.uuid = std::to_string(preferred % gpus)}}};
  }
  Lease lease_whole(std::size_t count, std::size_t /*preferred*/) const override {
    Lease lease;
    while (lease.gpus.size() < count) {
      lease.gpus.push_back({std::to_string(lease.gpus.size())});
    }
    return lease;
  }
};

struct FakeReply {
  long status = 200;
  std::string body;
  Variables headers;
  HttpAttempt::Failure failure = HttpAttempt::Failure::none;
};

/// Gives its replies in order, and then the last one again and again.
struct FakeServer {
  std::vector<FakeReply> replies;
  FakeClock clock;
  /// For each attempt: "SECONDS ADDRESS from OFFSET".
  Strings asked;

  HttpClient client(const HttpOptions& options = {}) {
    const auto answer = [this](HttpAttempt& attempt) {
      const FakeReply& reply = replies.at(std::min(asked.size(), replies.size() - 1));
      asked.push_back(
          fmt::format("{:.1f} {} from {}", clock.now(), attempt.url.display(), attempt.delivered));
      attempt.response = {reply.status, attempt.url, reply.headers};
      attempt.failure = reply.failure;
      attempt.error_text = "it broke";
      attempt.sink(reply.body);
      attempt.delivered += reply.body.size();
    };
    return HttpClient(options, answer, clock);
  }
};

}  // namespace cudaci
