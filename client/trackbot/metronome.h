#pragma once

#include <chrono>
#include <thread>

namespace trackd {

inline constexpr double kTickS = 1.0 / 60;

// Paces ticks by the real clock.
class Metronome {
 public:
  // Time that was lost to a long wait is not made up for by a rush.
  void Wait() {
    due_ += std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(kTickS));
    due_ = std::max(due_, Clock::now() - std::chrono::milliseconds(100));
    std::this_thread::sleep_until(due_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point due_ = Clock::now();
};

}  // namespace trackd
