#pragma once

namespace cudaci {

class Clock {
 public:
  virtual ~Clock() = default;
  /// Seconds since some moment. They never go back.
  virtual double now() const = 0;
  virtual void sleep(double seconds) const = 0;
};

const Clock& system_clock();

class Stopwatch {
 public:
  Stopwatch() : Stopwatch(system_clock()) {}
  explicit Stopwatch(const Clock& clock) : m_clock(&clock), m_start(clock.now()) {}
  double seconds() const { return m_clock->now() - m_start; }

 private:
  const Clock* m_clock;
  double m_start;
};

}  // namespace cudaci
