#include "core/base/thread_pool.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <limits>
#include <mutex>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/base/interruption.h"

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace trackd {
namespace {

// A tick has several runs in a row, and waking a thread takes about this long.
constexpr std::chrono::microseconds kSpinTime{60};

// False if `is_ready` has not come true within kSpinTime.
template <typename Condition>
bool SpinUntil(const Condition& is_ready) {
  if (is_ready()) return true;
  const auto end = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int look = 0; look < 16; ++look) {
#if defined(__x86_64__) || defined(_M_X64)
      _mm_pause();
#endif
      if (is_ready()) return true;
    }
  } while (std::chrono::steady_clock::now() < end);
  return false;
}

// Where one thread sleeps. Wake() costs next to nothing while it does not.
class Sleeper {
 public:
  // Whoever makes `is_ready` true must then call Wake().
  template <typename Condition>
  void Await(const Condition& is_ready) {
    if (SpinUntil(is_ready)) return;
    std::unique_lock lock(mutex_);
    sleeps_ = true;
    woken_.wait(lock, is_ready);
    sleeps_ = false;
  }

  // The same, but false if a millisecond passes first.
  template <typename Condition>
  bool AwaitBriefly(const Condition& is_ready) {
    std::unique_lock lock(mutex_);
    sleeps_ = true;
    const bool ready = woken_.wait_for(lock, std::chrono::milliseconds(1), is_ready);
    sleeps_ = false;
    return ready;
  }

  void Wake() {
    if (!sleeps_) return;
    // The sleeper holds the mutex from its last look at the condition until it waits.
    {
      const std::scoped_lock lock(mutex_);
    }
    woken_.notify_one();
  }

 private:
  std::atomic<bool> sleeps_ = false;
  std::mutex mutex_;
  std::condition_variable woken_;
};

// The tasks that one thread starts on. It takes them from the front, and others from the back.
class TaskRange {
 public:
  static constexpr size_t kMaxEnd = std::numeric_limits<std::uint32_t>::max();

  void Set(std::uint64_t begin, std::uint64_t end) {
    bounds_.store((end << 32) | begin, std::memory_order_relaxed);
  }

  bool Take(bool from_front, size_t& index) {
    std::uint64_t bounds = bounds_.load(std::memory_order_relaxed);
    while (true) {
      const std::uint64_t begin = bounds & kMaxEnd;
      const std::uint64_t end = bounds >> 32;
      if (begin == end) return false;
      index = from_front ? begin : end - 1;
      const std::uint64_t left = from_front ? bounds + 1 : ((end - 1) << 32) | begin;
      if (bounds_.compare_exchange_weak(bounds, left, std::memory_order_relaxed)) return true;
    }
  }

 private:
  std::atomic<std::uint64_t> bounds_ = 0;
};

// A Linux container may see every core of its host, and have the time of only a few. The file has
// its quota and the period of that, or starts with "max".
size_t CoresOfQuota() {
  std::array<char, 64> text{};
  if (std::FILE* file = std::fopen("/sys/fs/cgroup/cpu.max", "r")) {
    std::ignore = std::fread(text.data(), 1, text.size() - 1, file);
    std::ignore = std::fclose(file);
  }
  char* rest = nullptr;
  const std::uint64_t quota = std::strtoull(text.data(), &rest, 10);
  const std::uint64_t period = std::strtoull(rest, nullptr, 10);
  return period > 0 ? quota / period : ThreadPool::kMaxThreads;
}

bool CanBeInterrupted() {
  bool asked = false;
  InterruptUnless([&] {
    asked = true;
    return absl::OkStatus();
  });
  return asked;
}

}  // namespace

class ThreadPool::Threads {
 public:
  explicit Threads(size_t count) : members_(count) {
    helpers_.reserve(count - 1);
    try {
      for (size_t thread = 1; thread < count; ++thread)
        helpers_.emplace_back([this, thread] { Serve(thread); });
    } catch (const std::system_error&) {
      return;  // The tasks need no more than the caller's thread.
    }
  }

  ~Threads() {
    stopping_ = true;
    for (size_t thread = 1; thread < count(); ++thread) Call(thread);
    for (std::thread& helper : helpers_) helper.join();
  }

  size_t count() const { return helpers_.size() + 1; }

  void Run(size_t tasks, Task task) {
    // Each other caller that works alone has a core, which a helper should not compete for.
    const size_t others = callers_++;
    const absl::Cleanup leave = [this] { --callers_; };
    const size_t width = std::min(tasks, count() - std::min(others, count()));
    if (width < 2 || tasks > TaskRange::kMaxEnd || busy_.exchange(true)) {
      for (size_t index = 0; index < tasks; ++index) task(index, 0);
      return;
    }
    const absl::Cleanup finish = [this] { Finish(); };
    Open(tasks, task, width);
    Work(0);
    door_ -= kOpen;
    const auto all_have_left = [this] { return door_ == 0; };
    if (!SpinUntil(all_have_left)) {
      while (!members_[0].sleeper.AwaitBriefly(all_have_left)) CheckInterruption();
    }
    if (thrown_ != nullptr) std::rethrow_exception(thrown_);
    InterruptUnless([this] { return interruption_; });
  }

 private:
  // `door_` is this while helpers may join a run, plus the number that are in it.
  static constexpr size_t kOpen = 2 * kMaxThreads;

  struct alignas(128) Member {
    TaskRange range;
    std::atomic<bool> called = false;
    Sleeper sleeper;
  };

  void Call(size_t thread) {
    members_[thread].called = true;
    members_[thread].sleeper.Wake();
  }

  void Open(size_t tasks, const Task& task, size_t width) {
    task_ = &task;
    width_ = width;
    interruptible_ = CanBeInterrupted();
    std::fegetenv(&float_mode_);
    given_up_ = false;
    for (size_t thread = 0; thread < width; ++thread)
      members_[thread].range.Set(tasks * thread / width, tasks * (thread + 1) / width);
    door_ = kOpen;
    Call(1);
  }

  // It also runs when the caller is unwound, as the tasks refer to the caller's stack.
  void Finish() {
    if (door_ != 0) {
      given_up_ = true;
      door_ &= ~kOpen;
      members_[0].sleeper.Await([this] { return door_ == 0; });
    }
    thrown_ = nullptr;
    interruption_ = absl::OkStatus();
    busy_ = false;
  }

  void Work(size_t thread) {
    for (size_t turn = 0; turn < width_; ++turn) {
      TaskRange& range = members_[(thread + turn) % width_].range;
      for (size_t index = 0; !given_up_ && range.Take(turn == 0, index);) (*task_)(index, thread);
    }
  }

  void Serve(size_t thread) {
    Member& self = members_[thread];
    while (true) {
      self.sleeper.Await([&] { return self.called.load(); });
      self.called = false;
      if (stopping_) return;
      size_t door = door_;
      while (door >= kOpen && !door_.compare_exchange_weak(door, door + 1)) {
      }
      if (door < kOpen) continue;
      if (thread < width_) Help(thread);
      if (--door_ == 0) members_[0].sleeper.Wake();
    }
  }

  void Help(size_t thread) {
    // Each helper wakes two more, so that the caller pays for only one.
    for (size_t next = 2 * thread; next < std::min(2 * thread + 2, width_); ++next) Call(next);
    std::fesetenv(&float_mode_);
    const auto go_on = [this] { return given_up_ ? absl::CancelledError() : absl::OkStatus(); };
    const auto work = [&] {
      Work(thread);
      return absl::OkStatus();
    };
    // Only the first failure is kept, since it may cause the others.
    try {
      const absl::Status status = interruptible_ ? RunInterruptibly(go_on, work) : work();
      if (!status.ok() && !given_up_.exchange(true)) interruption_ = status;
    } catch (...) {  // The caller throws it again.
      if (!given_up_.exchange(true)) thrown_ = std::current_exception();
    }
  }

  std::vector<Member> members_;  // The first is the caller.
  std::vector<std::thread> helpers_;
  std::atomic<bool> stopping_ = false;
  std::atomic<size_t> callers_ = 0;
  std::atomic<bool> busy_ = false;
  std::atomic<size_t> door_ = 0;

  // The run under way. A helper uses these only while `door_` counts it.
  const Task* task_ = nullptr;
  size_t width_ = 0;  // How many threads have a range.
  bool interruptible_ = false;
  std::fenv_t float_mode_{};
  std::atomic<bool> given_up_ = false;
  std::exception_ptr thrown_;
  absl::Status interruption_;
};

size_t ThreadPool::Cores() {
  const size_t cores = std::min<size_t>(std::thread::hardware_concurrency(), CoresOfQuota());
  return std::clamp<size_t>(cores, 1, kMaxThreads);
}

ThreadPool::ThreadPool(size_t threads)
    : threads_(std::make_unique<Threads>(std::clamp<size_t>(threads, 1, kMaxThreads))) {}

ThreadPool::~ThreadPool() = default;

size_t ThreadPool::count() const { return threads_->count(); }

void ThreadPool::Run(size_t tasks, Task task) { threads_->Run(tasks, task); }

}  // namespace trackd
