// A limit on what threads may use at once, such as bytes of memory or turns at a costly job.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>

namespace trackd {

// Thread-safe. It must outlive its shares.
class Capacity {
 public:
  // Gives its amount back when the last copy goes.
  using Share = std::shared_ptr<const void>;

  explicit Capacity(size_t total) : total_(total), free_(total) {}

  // Waits until `amount` is free. More than the total counts as the total, so such work runs alone.
  // The wait can be interrupted: see interruption.h. A thread must not wait while it has a share.
  Share Take(size_t amount = 1);

  // The same, but null if `patience` runs out first.
  Share TryTake(size_t amount, std::chrono::milliseconds patience);

 private:
  const size_t total_;
  std::mutex mutex_;
  std::condition_variable freed_;
  size_t free_;
};

}  // namespace trackd
