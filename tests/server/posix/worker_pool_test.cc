#include "server/posix/worker_pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <vector>

#include "absl/synchronization/barrier.h"

namespace trackd {
namespace {

TEST(WorkerPool, TasksThatBlockHoldUpNoOthers) {
  constexpr int kTasks = 20;
  absl::Barrier all_running(kTasks);
  std::atomic<int> finished = 0;
  {
    WorkerPool pool(kTasks);
    for (int i = 0; i < kTasks; ++i) pool.Run([&] { all_running.Block(), ++finished; });
  }
  EXPECT_EQ(finished, kTasks);
}

TEST(WorkerPool, BeyondItsMostThreadsTasksWaitInOrder) {
  std::vector<int> order;
  {
    WorkerPool pool(1);
    for (int i = 0; i < 1000; ++i) pool.Run([&order, i] { order.push_back(i); });
  }
  std::vector<int> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(order, expected);
}

}  // namespace
}  // namespace trackd
