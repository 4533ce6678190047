// Threads for work that may block, such as a call that waits for the disk. Asio's own pool has a
// fixed size, so a few long imports would hold up every quick call behind them.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace trackd {

// It starts a thread whenever a task finds none free, and ends all but one when they have had
// nothing to do for two seconds. Thread-safe.
class WorkerPool {
 public:
  explicit WorkerPool(size_t max_threads);

  // Waits for all tasks, including those that have not begun.
  ~WorkerPool();

  // Returns at once. While `max_threads` are busy, or the system has no more, tasks wait in order.
  // A task must not throw.
  void Run(std::function<void()> task);

 private:
  using Threads = std::list<std::jthread>;

  void AddThread();
  void Work(Threads::iterator self);

  const size_t max_threads_;
  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  size_t busy_ = 0;
  bool stopping_ = false;
  Threads threads_;
  std::jthread last_ended_;  // A thread cannot join itself, so the next one to end does.
};

}  // namespace trackd
