#pragma once

#include <chrono>
#include <thread>

namespace trackd {

// Whether `holds` comes true in time. For what another process does when it sees fit.
template <typename Predicate>
bool Eventually(const Predicate& holds, std::chrono::seconds limit = std::chrono::seconds(20)) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

}  // namespace trackd
