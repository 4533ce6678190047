// Holds a simulation to real time, by sleeping until each tick is due.
#pragma once

#include <chrono>
#include <thread>

namespace trackd {

inline constexpr double kTickS = 1.0 / 60;

// Paces ticks by the real clock.
class Metronome {
 public:
  explicit Metronome(double tick_s = kTickS) : tick_s_(tick_s) {}

  // Time that was lost to a long wait is not made up for by a rush.
  void Wait() {
    due_ += std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(tick_s_));
    due_ = std::max(due_, Clock::now() - std::chrono::milliseconds(100));
    std::this_thread::sleep_until(due_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  double tick_s_;
  Clock::time_point due_ = Clock::now();
};

}  // namespace trackd
