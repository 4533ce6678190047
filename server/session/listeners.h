// A list of functions to call when something has happened, such as a commit to a session.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace trackd {

// Thread-safe. It must outlive its subscriptions.
class Listeners {
 public:
  // Once this has been destroyed, its function is not running and is never called again.
  using Subscription = std::shared_ptr<void>;

  // `listener` is called under a lock, so it must be quick and must not use this object.
  Subscription Add(std::function<void()> listener) {
    std::unique_lock lock(mutex_);
    const auto added = listeners_.insert(listeners_.end(), std::move(listener));
    lock.unlock();
    return {nullptr, [this, added](void* /*unused*/) {
              const std::lock_guard removing(mutex_);
              listeners_.erase(added);
            }};
  }

  void Notify() {
    const std::lock_guard lock(mutex_);
    for (const std::function<void()>& listener : listeners_) listener();
  }

 private:
  std::mutex mutex_;
  std::list<std::function<void()>> listeners_;
};

}  // namespace trackd
