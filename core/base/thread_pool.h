// A few threads that help a tick with its work. They sleep unless there is some.
#pragma once

#include <cstddef>
#include <memory>

#include "core/base/workers.h"

namespace trackd {

// Each thread starts on its own range of the tasks, the same from one Run() to the next, so that a
// car's memory stays in one core's cache. It then takes what the others have left. The caller works
// too, and never waits for a helper to wake up.
//
// Tasks can be interrupted if the caller can: see interruption.h. They have the caller's
// floating-point mode.
//
// Thread-safe. The helpers serve one Run() at a time, and any other caller works alone.
class ThreadPool final : public Workers {
 public:
  static constexpr size_t kMaxThreads = 256;

  // How many threads this process can run at once, within its container's quota. From 1 to
  // kMaxThreads.
  static size_t Cores();

  // `threads` includes the caller's, so 1 starts none. It has fewer if the system refuses some.
  explicit ThreadPool(size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() override;

  size_t count() const override;
  void Run(size_t tasks, Task task) override;

 private:
  class Threads;

  std::unique_ptr<Threads> threads_;
};

}  // namespace trackd
