// A steady tick allocates nothing, from the request's columns to the response's. This file replaces
// the program's operator new to count. With TRACKD_TEST_TRAP set, the first allocation that it
// counts aborts, for a debugger.
#include <atomic>
#include <cstdlib>
#include <new>

#include "core/base/thread_pool.h"
#include "tests/proto/local_drive.h"
#include "tests/proto/pit_race.h"

namespace {

std::atomic<bool> counts_allocations = false;
std::atomic<size_t> counted_allocations = 0;

// NOLINTBEGIN(cppcoreguidelines-no-malloc)
[[maybe_unused]] void* AllocateAndCount(size_t size, size_t alignment) {
  if (counts_allocations) {
    ++counted_allocations;
    if (std::getenv("TRACKD_TEST_TRAP") != nullptr) std::abort();
  }
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, sizeof(void*)), size) != 0)
    throw std::bad_alloc();
  return memory;
}

[[gnu::noinline, maybe_unused]] void FreeCounted(void* memory) { std::free(memory); }
// NOLINTEND(cppcoreguidelines-no-malloc)

}  // namespace

// A sanitizer has its own, which must stay.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void* operator new(size_t size) { return AllocateAndCount(size, alignof(std::max_align_t)); }
void* operator new(size_t size, std::align_val_t alignment) {
  return AllocateAndCount(size, static_cast<size_t>(alignment));
}
void operator delete(void* memory) noexcept { FreeCounted(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { FreeCounted(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { FreeCounted(memory); }
void operator delete(void* memory, size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  FreeCounted(memory);
}
#endif

namespace trackd {
namespace {

template <typename Work>
size_t AllocationsOf(const Work& work) {
  counted_allocations = 0;
  counts_allocations = true;
  work();
  counts_allocations = false;
  return counted_allocations;
}

class SteadyTick : public testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("TRACKD_TEST_TRAP") == nullptr &&
        AllocationsOf([] { ::operator delete(::operator new(1)); }) == 0)
      GTEST_SKIP() << "a sanitizer has operator new";
  }

  // Working memory grows until the cars have been all round the circuit and through the pits. The
  // next lap has another pit stop.
  void ExpectNone(size_t cars, bool as_bodies,
                  const std::function<void(v1::CarBatch&)>& change = {}) {
    constexpr int kWarmTicks = 2400;
    std::vector<int> allocating_ticks;
    for (PitRace race(track, cars); race.tick() < 2 * kWarmTicks;) {
      v1::DriveRequest request = race.Report(as_bodies);
      if (race.tick() == kWarmTicks) {
        v1::PitCall& call = *request.mutable_cars()->add_pit_calls();
        call.set_car_id(1);
        call.set_box_zone_id(1);
        call.set_wait_s(1);
      }
      if (change) change(*request.mutable_cars());
      if (race.tick() < kWarmTicks) {
        drive.Ask(request);
      } else if (AllocationsOf([&] { drive.Ask(request); }) > 0) {
        allocating_ticks.push_back(race.tick());
      }
      race.Advance(drive.response.cars());
    }
    EXPECT_EQ(allocating_ticks, std::vector<int>());
    EXPECT_EQ(drive.response.cars().pit_stops(0), 2U);
  }

  const Track track = PitCircuit();
  LocalDrive drive{track};
};

TEST_F(SteadyTick, AllocatesNothingInARaceOnRoutesOfSeveralBranches) { ExpectNone(8, false); }

TEST_F(SteadyTick, AllocatesNothingWithRacersAndCarefulCars) { ExpectNone(8, true); }

TEST_F(SteadyTick, AllocatesNothingOnThreadsInAFrameForEveryColumnOfNumbers) {
  ThreadPool pool(2);
  drive.workers = &pool;
  drive.workspace.settings.placement = {"ros"};
  ExpectNone(4, true, [](v1::CarBatch& batch) {
    // That frame is the wire's, turned half round.
    batch.set_frame("unity");
    for (auto* column :
         {batch.mutable_positions(), batch.mutable_forwards(), batch.mutable_velocities()}) {
      for (int at = 0; at < column->size(); ++at) (*column)[at] *= at % 3 == 1 ? 1 : -1;
    }
    for (int output = 1; output <= v1::Output_MAX; ++output) {
      if (output != v1::OUTPUT_STATE && output != v1::OUTPUT_LEARNED)
        batch.add_outputs(static_cast<v1::Output>(output));
    }
    batch.mutable_preview()->set_length_m(100);
    batch.mutable_preview()->set_count(160);
  });
}

}  // namespace
}  // namespace trackd
