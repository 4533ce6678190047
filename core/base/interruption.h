// Stopping long work once nobody waits for its result.
//
// The server runs each call through RunInterruptibly(). A long loop anywhere below it calls
// CheckInterruption(), which unwinds to there if the caller has gone. So the functions in between
// need no parameter or error for it. They must only leave shared state valid when they are unwound,
// as they must for std::bad_alloc.
//
// Outside RunInterruptibly(), as in a program that links the library, nothing is ever interrupted.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace trackd {

using StatusFunction = absl::FunctionRef<absl::Status()>;

// Runs `work` on this thread. Each check in it asks `go_on`, whose first error ends the work and is
// returned.
absl::Status RunInterruptibly(StatusFunction go_on, StatusFunction work);

// Runs `work`, and returns an interruption as its error. For callers that must see every failure.
absl::Status CatchInterruption(StatusFunction work);

// For loops whose rounds take from a few microseconds up.
void CheckInterruption();

// Interrupts the work with the error of `check`, which is not even run where nothing can be
// interrupted. It is for the limits that a shared server needs, and a program of one's own does
// not.
void InterruptUnless(StatusFunction check);

// CheckInterruption() for shorter rounds. It checks on every 64th call, and the others cost about a
// nanosecond.
inline void CheckInterruptionSometimes() {
  constinit thread_local unsigned calls = 0;
  if (++calls % 64 == 0) [[unlikely]]
    CheckInterruption();
}

// While one exists, this thread's work is not interrupted. It is for work that must not stop
// halfway, and for results that are kept for later callers: if those were given up, callers with
// short deadlines would start them again for ever.
class Uninterruptible {
 public:
  Uninterruptible();
  Uninterruptible(const Uninterruptible&) = delete;
  Uninterruptible& operator=(const Uninterruptible&) = delete;
  ~Uninterruptible();

 private:
  const StatusFunction* outer_;
};

}  // namespace trackd
