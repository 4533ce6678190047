#include "server/posix/worker_pool.h"

#include <system_error>
#include <utility>

namespace trackd {

WorkerPool::WorkerPool(size_t max_threads) : max_threads_(max_threads) {
  const std::lock_guard lock(mutex_);
  AddThread();
}

WorkerPool::~WorkerPool() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return threads_.empty(); });
}

void WorkerPool::Run(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    if (busy_ + tasks_.size() > threads_.size() && threads_.size() < max_threads_) AddThread();
  }
  changed_.notify_one();
}

void WorkerPool::AddThread() {
  const auto added = threads_.emplace(threads_.end());
  try {
    *added = std::jthread([this, added] { Work(added); });
  } catch (const std::system_error&) {
    threads_.erase(added);
  }
}

void WorkerPool::Work(Threads::iterator self) {
  constexpr std::chrono::seconds kLinger(2);
  const auto has_news = [&] { return stopping_ || !tasks_.empty(); };
  std::jthread ended_before;  // Joined once the lock is released.
  std::unique_lock lock(mutex_);
  while (true) {
    if (threads_.size() == 1) changed_.wait(lock, has_news);
    if (!changed_.wait_for(lock, kLinger, has_news) && threads_.size() == 1) continue;
    if (tasks_.empty()) break;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    ++busy_;
    lock.unlock();
    std::exchange(task, nullptr)();  // What it holds is also destroyed without the lock.
    lock.lock();
    --busy_;
  }
  ended_before = std::exchange(last_ended_, std::move(*self));
  threads_.erase(self);
  if (stopping_) changed_.notify_all();
}

}  // namespace trackd
