#include "core/base/capacity.h"

#include <algorithm>

#include "core/base/interruption.h"

namespace trackd {

Capacity::Share Capacity::Take(size_t amount) {
  return TryTake(amount, std::chrono::milliseconds::max());
}

Capacity::Share Capacity::TryTake(size_t amount, std::chrono::milliseconds patience) {
  constexpr std::chrono::milliseconds kCheckEvery(20);
  amount = std::min(amount, total_);
  for (;; patience -= kCheckEvery) {
    std::unique_lock lock(mutex_);
    if (freed_.wait_for(lock, std::min(patience, kCheckEvery), [&] { return free_ >= amount; })) {
      free_ -= amount;
      break;
    }
    lock.unlock();
    if (patience <= kCheckEvery) return nullptr;
    CheckInterruption();
  }
  return {this, [this, amount](const void* /*unused*/) {
            const std::lock_guard lock(mutex_);
            free_ += amount;
            freed_.notify_all();
          }};
}

}  // namespace trackd
