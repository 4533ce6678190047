// Threads that a tick may share its work among. Core starts none of its own accord: the server and
// a game that asks for threads each pass some in.
#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace trackd {

class Workers {
 public:
  // `thread` is under count(), and no two tasks that run at once have the same one. It is for
  // choosing working memory, and no result may depend on it.
  using Task = absl::FunctionRef<void(size_t index, size_t thread)>;

  virtual ~Workers() = default;

  // The most threads that work on one Run(), with the caller's.
  virtual size_t count() const = 0;

  // Runs the tasks 0 to `tasks` - 1 in any order, and returns once all are done. It allocates
  // nothing. If tasks throw, it throws one of their exceptions.
  virtual void Run(size_t tasks, Task task) = 0;
};

// Workers::Run(), or all on this thread if `workers` is null.
inline void RunTasks(Workers* workers, size_t tasks, Workers::Task task) {
  if (workers != nullptr && tasks > 1) return workers->Run(tasks, task);
  for (size_t index = 0; index < tasks; ++index) task(index, 0);
}

}  // namespace trackd
