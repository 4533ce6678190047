#include "core/base/interruption.h"

#include <future>

#include "core/base/capacity.h"
#include "core/optimize/optimizer.h"
#include "core/race/spawn_poses.h"
#include "core/road/queries/guide.h"
#include "core/trace/tracer.h"
#include "core/track/edit/track_manager.h"
#include "core/validate/findings.h"

#include "core/world/world.h"
#include "tests/support/ribbons.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

absl::Status CallerHasGone() { return Error(reason::kCancelled, "gone"); }

testing::AssertionResult IsInterrupted(absl::FunctionRef<void()> work) {
  const absl::Status status = RunInterruptibly(CallerHasGone, [&] {
    work();
    return absl::OkStatus();
  });
  return FailsWith(status, reason::kCancelled, "gone");
}

TEST(Interruption, ReachesOnlyWorkThatAllowsIt) {
  EXPECT_TRUE(IsInterrupted(CheckInterruption));
  EXPECT_NO_THROW(CheckInterruption());
  EXPECT_NO_THROW(InterruptUnless(CallerHasGone));
  bool passed = false;
  EXPECT_TRUE(IsInterrupted([&] {
    {
      const Uninterruptible guard;
      CheckInterruption();
      passed = true;
    }
    CheckInterruption();
  }));
  EXPECT_TRUE(passed);
}

TEST(Interruption, StopsEachKindOfLongWork) {
  Random random(1);
  const std::vector<Vec3> middles = WindingLoop(random, 1000, 5000);
  const Workspace workspace{ClosedTrack(middles)};
  const Road road(workspace.track);
  const RouteView route_view = Must(RouteView::Along(road, {}));
  const Vehicle gt = Must(FindVehicle("gt"));
  Mesh mesh;
  AddRibbon(mesh, middles);
  const World world = WorldOf({mesh});

  for (const char* format : {"json", "centerline-csv", "raceline-csv", "stk", "assetto-corsa",
                             "obj", "gltf", "glb", "svg"}) {
    EXPECT_TRUE(IsInterrupted([&] { Must(ExportTrack(workspace, {.format = format})); })) << format;
  }
  const std::string line = Must(ExportTrack(workspace, {.format = "raceline-csv"})).bytes;
  EXPECT_TRUE(IsInterrupted([&] { Must(ImportTrack(line, {.onto = &workspace.track})); }));
  EXPECT_TRUE(IsInterrupted([&] { Inspect({route_view, {}, gt, world, {}}); }));
  EXPECT_TRUE(
      IsInterrupted([&] { Must(LayGrid({route_view, {}, gt, world, {}}, {.count = 100})); }));
  EXPECT_TRUE(
      IsInterrupted([&] { Must(FindRespawn({route_view, {}, gt, world, {}}, {}, 0, 500)); }));
  EXPECT_TRUE(IsInterrupted([&] { Must(Trace(world, {})); }));
  EXPECT_TRUE(IsInterrupted([&] { Must(Optimize(road, {.vehicle = gt})); }));
  EXPECT_TRUE(IsInterrupted([&] {
    std::vector<std::optional<SnapHit>> hits(middles.size());
    world.Snap(middles, {}, hits);
  }));
  EXPECT_TRUE(IsInterrupted([&] {
    std::vector<LocateQuery> located_cars(100);
    for (LocateQuery& located : located_cars) located.point = random.Within(1000);
    Locate(route_view, located_cars);
  }));

  TrackManager manager(workspace, 0, {});
  EXPECT_TRUE(IsInterrupted([&] { Must(manager.Apply({ReversePaths{}}, world)); }));
  EXPECT_TRUE(manager.workspace() == workspace);
}

// Or a bot whose deadline is shorter than the building would never be answered.
TEST(Interruption, LetsAnEnvelopeThatIsBegunBeFinishedAndKept) {
  Random random(2);
  const Road road(ClosedTrack(WindingLoop(random, 1000, 5000)));
  const EnvelopeCache cache;
  const Profile kart{Must(FindVehicle("kart"))};
  int asked = 0;
  Must(RunInterruptibly([&] { return ++asked > 1 ? CallerHasGone() : absl::OkStatus(); },
                        [&] {
                          cache.Get(Must(RouteView::Along(road, {})), kart);
                          return absl::OkStatus();
                        }));
  EXPECT_NE(cache.Find(kart), nullptr);
}

TEST(Capacity, GivesOutNoMoreThanItHas) {
  using Milliseconds = std::chrono::milliseconds;
  Capacity capacity(10);
  Capacity::Share six = capacity.Take(6);
  EXPECT_EQ(capacity.TryTake(5, Milliseconds(1)), nullptr);
  EXPECT_NE(capacity.TryTake(4, Milliseconds(0)), nullptr);
  EXPECT_TRUE(IsInterrupted([&] { capacity.Take(5); }));

  std::future<Capacity::Share> too_much =
      std::async(std::launch::async, [&] { return capacity.Take(1000); });
  six = nullptr;
  const Capacity::Share all = too_much.get();
  EXPECT_EQ(capacity.TryTake(1, Milliseconds(0)), nullptr);
}

}  // namespace
}  // namespace trackd
