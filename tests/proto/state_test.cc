// States come back from clients, who may have damaged them.
#include "car_state.pb.h"
#include "proto/queries/body_codec.h"
#include "proto/queries/train_runner.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

TEST(States, ARailwaysThatIsDamagedAnywhereIsRefusedOrRunsOn) {
  const Workspace workspace{SquareTrack()};
  const auto guide = std::make_shared<Guide>(workspace.track);
  v1::RunTrainsRequest request;
  v1::RunTrainsResponse response;
  const auto ask = [&](TrainRunner& runner, const std::shared_ptr<Traffic>& traffic) {
    return runner.Answer(workspace, guide, traffic, request, response);
  };
  const auto traffic = std::make_shared<Traffic>();
  TrainRunner first(10);
  request.set_wants_state(true);
  request.add_spawns()->set_interface_id(1);
  request.mutable_spawns(0)->set_cars(2);
  Must(ask(first, traffic));
  request.clear_spawns();
  request.set_time_s(8);
  Must(ask(first, traffic));
  const std::string sound = response.state();

  request.set_time_s(8.2);
  int refused = 0;
  for (size_t at = 0; at < sound.size(); ++at) {
    for (const char byte : {'\x7F', '\xFF'}) {
      request.set_state(sound);
      (*request.mutable_state())[at] = byte;
      TrainRunner runner(10);
      if (!ask(runner, std::make_shared<Traffic>()).ok()) {
        ++refused;
        continue;
      }
      for (const v1::Train& train : response.trains()) {
        for (const double coordinate : train.positions())
          ASSERT_TRUE(std::isfinite(coordinate)) << at;
      }
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(States, ABodysWithANumberThatIsNoneIsRefused) {
  internal::BodyState message;
  Encode(TrafficState{.trail = {{1, 2, 3}}}, &message);
  EXPECT_EQ(Decode(message)->trail[0], (Vec3{1, 2, 3}));
  message.set_trail(1, std::nan(""));
  EXPECT_FALSE(Decode(message));
}

}  // namespace
}  // namespace trackd
