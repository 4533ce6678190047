#include "core/base/interruption.h"

#include <utility>

#include "absl/cleanup/cleanup.h"

namespace trackd {
namespace {

// Not a std::exception, so that code which catches a library's errors lets it pass.
struct Interruption {
  absl::Status why;
};

constinit thread_local const StatusFunction* current_go_on = nullptr;

}  // namespace

absl::Status RunInterruptibly(StatusFunction go_on, StatusFunction work) {
  const StatusFunction* const outer = std::exchange(current_go_on, &go_on);
  const absl::Cleanup restore = [outer] { current_go_on = outer; };
  return CatchInterruption(work);
}

absl::Status CatchInterruption(StatusFunction work) {
  try {
    return work();
  } catch (const Interruption& interruption) {
    return interruption.why;
  }
}

void CheckInterruption() {
  if (current_go_on != nullptr) InterruptUnless(*current_go_on);
}

void InterruptUnless(StatusFunction check) {
  if (current_go_on == nullptr) return;
  if (absl::Status status = check(); !status.ok()) throw Interruption{std::move(status)};
}

Uninterruptible::Uninterruptible() : outer_(std::exchange(current_go_on, nullptr)) {}

Uninterruptible::~Uninterruptible() { current_go_on = outer_; }

}  // namespace trackd
