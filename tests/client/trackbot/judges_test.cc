#include "client/trackbot/running_order.h"
#include "client/trackbot/train_judge.h"
#include "tests/support/messages.h"
#include "tests/support/shapes.h"

#include <gtest/gtest.h>

namespace trackd {
namespace {

TEST(TrainJudge, SeesCollisionsSplitsDerailmentsAndWaitsFromPositionsAlone) {
  Replica::State state;
  state.workspace.track = OpenTrack({{0, 0, 0}, {0, 0, 500}});
  state.guide = std::make_shared<Guide>(state.workspace.track);
  TrainJudge judge(1);
  const auto note = [&](double now_s, const char* second) {
    const std::string train = "trains { forwards: [0, 0, 1, 0, 0, 1] ";
    judge.Note(now_s,
               Parse<v1::RunTrainsResponse>(train + "id: 1 positions: [0, 0, 100, 0, 0, 91] } " +
                                            train + "id: 2 positions: " + second + " }"),
               *FindVehicle("train"), state);
    return std::pair<int, int>(judge.result().contacts, judge.result().splits);
  };
  EXPECT_EQ(note(0, "[0, 0, 82, 0, 0, 73]"), std::pair(0, 0));
  EXPECT_EQ(note(1, "[0, 0, 84, 0, 0, 75]"), std::pair(1, 0));
  EXPECT_EQ(note(2, "[0, 0, 85, 0, 0, 75]"), std::pair(1, 1));
  EXPECT_EQ(note(3, "[0, 0, 59, 0, 0, 50]"), std::pair(1, 1));
  EXPECT_EQ(note(40, "[9, 0, 59, 9, 0, 50]"), std::pair(1, 2));
  EXPECT_EQ(judge.result().longest_wait_s, 40);
}

TEST(RunningOrder, CountsAPassOnceItIsClearAndNotAJoiningOrADuel) {
  RunningOrder order;
  std::vector<size_t> passers;
  for (const std::vector<double>& progress_m : std::vector<std::vector<double>>{
           {10, 0, std::nan("")}, {20, 22, 100}, {32, 30, 110}, {40, 46, 120}, {54, 50, 130}})
    order.Note(progress_m, 5, [&](size_t car) { passers.push_back(car); });
  EXPECT_EQ(passers, std::vector<size_t>{1});
}

}  // namespace
}  // namespace trackd
