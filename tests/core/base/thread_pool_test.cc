#include "core/base/thread_pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cfenv>
#include <ctime>
#include <stdexcept>
#include <thread>
#include <vector>

#include "core/base/interruption.h"

namespace trackd {
namespace {

// Runs two tasks at once, so that one is surely a helper's.
void RunOnCallerAndHelper(Workers& pool, absl::FunctionRef<void()> caller,
                          absl::FunctionRef<void()> helper) {
  std::atomic<int> begun = 0;
  pool.Run(2, [&](size_t /*index*/, size_t thread) {
    for (++begun; begun < 2;) std::this_thread::yield();
    thread == 0 ? caller() : helper();
  });
}

TEST(ThreadPool, RunsEachTaskOnceForCallersThatComeAtOnce) {
  ThreadPool pool(5);
  ASSERT_EQ(pool.count(), 5U);
  std::atomic<int> mistakes = 0;
  std::vector<std::jthread> callers;
  callers.reserve(3);
  for (int caller = 0; caller < 3; ++caller) {
    callers.emplace_back([&] {
      for (size_t round = 0; round < 2000; ++round) {
        std::vector<int> runs(round % 40);
        std::vector<std::atomic<bool>> in_use(pool.count());
        pool.Run(runs.size(), [&](size_t index, size_t thread) {
          if (in_use.at(thread).exchange(true)) ++mistakes;
          ++runs[index];
          if (round % 100 == 0) std::this_thread::yield();
          in_use[thread] = false;
        });
        for (const int count : runs) mistakes += count == 1 ? 0 : 1;
      }
    });
  }
  callers.clear();
  EXPECT_EQ(mistakes, 0);
}

TEST(ThreadPool, ACallerThatFindsItBusyWorksAlone) {
  ThreadPool pool(2);
  std::vector<size_t> threads;
  RunOnCallerAndHelper(
      pool, [&] { pool.Run(3, [&](size_t, size_t thread) { threads.push_back(thread); }); }, [] {});
  EXPECT_EQ(threads, (std::vector<size_t>{0, 0, 0}));
}

TEST(ThreadPool, CarriesAHelpersExceptionBackAndGoesOnWorking) {
  ThreadPool pool(2);
  EXPECT_THROW(RunOnCallerAndHelper(
                   pool, [] {}, [] { throw std::length_error("long"); }),
               std::length_error);
  bool helped = false;
  RunOnCallerAndHelper(pool, [] {}, [&] { helped = true; });
  EXPECT_TRUE(helped);
}

TEST(ThreadPool, AnInterruptedCallerStopsItsHelpersAndWaitsForThem) {
  ThreadPool pool(2);
  bool unwound = false;
  const auto endless = [&] {
    const std::shared_ptr<void> note(nullptr, [&](void*) { unwound = true; });
    while (true) CheckInterruption();
  };
  const absl::Status status = RunInterruptibly([] { return absl::AbortedError("gone"); },
                                               [&] {
                                                 RunOnCallerAndHelper(pool, [] {}, endless);
                                                 return absl::OkStatus();
                                               });
  EXPECT_EQ(status, absl::AbortedError("gone"));
  EXPECT_TRUE(unwound);
}

TEST(ThreadPool, AHelperIsHeldToALimitOnlyIfItsCallerIs) {
  ThreadPool pool(2);
  const auto work = [&] {
    RunOnCallerAndHelper(
        pool, [] {}, [] { InterruptUnless([] { return absl::ResourceExhaustedError("over"); }); });
    return absl::OkStatus();
  };
  EXPECT_EQ(RunInterruptibly([] { return absl::OkStatus(); }, work),
            absl::ResourceExhaustedError("over"));
  EXPECT_TRUE(CatchInterruption(work).ok());
}

TEST(ThreadPool, HelpersRoundAsTheCallerDoes) {
  ThreadPool pool(2);
  int mode = 0;
  std::fesetround(FE_UPWARD);
  RunOnCallerAndHelper(pool, [] {}, [&] { mode = std::fegetround(); });
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
}

TEST(ThreadPool, UsesNoProcessorWhileIdle) {
  ThreadPool pool(4);
  RunOnCallerAndHelper(pool, [] {}, [] {});
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 50);
}

}  // namespace
}  // namespace trackd
