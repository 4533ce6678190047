// Linked in only under ThreadSanitizer. The distribution's Abseil is not instrumented, so the
// sanitizer would see no locking at all. These take the place of the few functions of absl::Mutex
// that the server uses, with a plain lock that it can see.
#include <thread>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

#if ABSL_LTS_RELEASE_VERSION < 20240116

// The word is -1 while a writer holds the lock, and otherwise the number of readers.
void absl::Mutex::Lock() ABSL_NO_THREAD_SAFETY_ANALYSIS {
  for (intptr_t free = 0;
       !mu_.compare_exchange_weak(free, -1, std::memory_order_acquire, std::memory_order_relaxed);
       free = 0) {
    std::this_thread::yield();
  }
}

void absl::Mutex::Unlock() ABSL_NO_THREAD_SAFETY_ANALYSIS {
  mu_.store(0, std::memory_order_release);
}

void absl::Mutex::ReaderLock() ABSL_NO_THREAD_SAFETY_ANALYSIS {
  while (true) {
    intptr_t readers = mu_.load(std::memory_order_relaxed);
    if (readers >= 0 && mu_.compare_exchange_weak(readers, readers + 1, std::memory_order_acquire,
                                                  std::memory_order_relaxed))
      return;
    std::this_thread::yield();
  }
}

void absl::Mutex::ReaderUnlock() ABSL_NO_THREAD_SAFETY_ANALYSIS {
  mu_.fetch_sub(1, std::memory_order_release);
}

bool absl::Mutex::AwaitWithTimeout(const Condition& cond,
                                   absl::Duration timeout) ABSL_NO_THREAD_SAFETY_ANALYSIS {
  const bool writes = mu_.load(std::memory_order_relaxed) < 0;
  for (const absl::Time deadline = absl::Now() + timeout; !cond.Eval() && absl::Now() < deadline;) {
    writes ? Unlock() : ReaderUnlock();
    absl::SleepFor(absl::Microseconds(200));
    writes ? Lock() : ReaderLock();
  }
  return cond.Eval();
}

// Embree builds scenes on threads of its own, whose locks the sanitizer cannot see either.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer's name.
extern "C" const char* __tsan_default_suppressions() { return "race:libembree\nrace:libtbb\n"; }

#elif defined(__SANITIZE_THREAD__)
#error \
    "ThreadSanitizer needs an Abseil from before 20240116: later ones have these functions inline."
#endif
