#include "core/race/timing/track_limits.h"

#include "core/race/timing/replay.h"
#include "tests/core/race/race_rig.h"

namespace trackd {
namespace {

// One car on the stadium that asks for progress alone, and is seen 20 times a second at 30 m/s.
class LimitsLap {
 public:
  explicit LimitsLap(Track track = StadiumTrack()) : guide_(std::move(track)), stream_(guide_, 1) {
    stream_.outputs = {Output::kProgress};
    point_ = stream_.PointAt(station_m_);
    stream_.Tick(0, {point_});
  }

  // By road, to a station that counts on over the laps.
  LimitsLap& DriveTo(double station_m, double lateral_m = 0) {
    while (station_m_ < station_m) {
      station_m_ = std::min(station_m_ + kSpeedMps * tick_s, station_m);
      Appear(stream_.PointAt(station_m_, lateral_m), tick_s);
    }
    return *this;
  }

  // In a straight line.
  LimitsLap& Cross(const Vec3& to) {
    while (point_ != to) {
      const double left_m = Distance(point_, to);
      Appear(left_m > kSpeedMps * tick_s ? Lerp(point_, to, kSpeedMps * tick_s / left_m) : to,
             tick_s);
    }
    return *this;
  }
  LimitsLap& CrossTo(double station_m) { return Cross(stream_.PointAt(station_m_ = station_m)); }

  // It is next seen there, after this long.
  LimitsLap& LeapTo(double station_m, double after_s) {
    Appear(stream_.PointAt(station_m_ = station_m), after_s);
    return *this;
  }

  // Finishes the first lap, and says whether that is its best.
  bool Counts() {
    DriveTo(LapM() + 5);
    EXPECT_EQ(stream_.out.laps[0], 1U);
    EXPECT_GT(stream_.out.last_lap_s[0], 0);
    return !std::isnan(stream_.out.best_lap_s[0]);
  }

  double LapM() const { return stream_.LapM(); }
  const AnswerColumns& out() const { return stream_.out; }

  // The station that is across the infield from one of the first straight.
  double Opposite(double station_m) const { return LapM() / 2 + 400 - station_m; }

  double tick_s = 0.05;

 private:
  static constexpr double kSpeedMps = 30;

  void Appear(const Vec3& point, double after_s) {
    stream_.Tick(time_s_ += after_s, {point_ = point});
  }

  Guide guide_;
  RaceStream stream_;
  double station_m_ = -10;
  double time_s_ = 0;
  Vec3 point_;
};

TEST(TrackLimits, ALapThatCutsTheInfieldCountsButIsNoBestLap) {
  LimitsLap car;
  EXPECT_FALSE(car.DriveTo(200).CrossTo(car.Opposite(200)).Counts());
  const double cut_s = car.out().last_lap_s[0];
  car.DriveTo(2 * car.LapM() + 5);
  EXPECT_NEAR(car.out().best_lap_s[0], car.LapM() / 30, 0.1);
  EXPECT_GT(car.out().best_lap_s[0], cut_s + 10);
}

TEST(TrackLimits, TheInsideOfABendIsACutOnlyOnceTheWholeCarIsOverTheKerb) {
  // The wall is 6 m from the middle, and the car is 2 m wide.
  const auto counts = [](const Track& track, double lateral_m) {
    return LimitsLap(track).DriveTo(390).DriveTo(570, lateral_m).Counts();
  };
  EXPECT_TRUE(counts(StadiumTrack(), 6.9));
  EXPECT_FALSE(counts(StadiumTrack(), 7.5));
  Track kerbed = StadiumTrack();
  for (std::uint64_t id = 70; id < 120; ++id)
    Alter(kerbed, id,
          [](Interface& one) { one.SetEdges({Edge{}, Edge{.kerb_m = 2, .runoff_m = 9}}); });
  EXPECT_TRUE(counts(kerbed, 8.9));
  EXPECT_FALSE(counts(kerbed, 9.5));
}

TEST(TrackLimits, RunningWideOrStrayingTowardsALaterPartGainsNothing) {
  EXPECT_TRUE(LimitsLap().DriveTo(390).DriveTo(570, -15).Counts());
  EXPECT_TRUE(LimitsLap().DriveTo(100).DriveTo(300, 9).Counts());
  // Beyond x = 50 the back straight is the nearer road.
  EXPECT_TRUE(LimitsLap().DriveTo(200).Cross({80, 0, 210}).CrossTo(220).Counts());
}

TEST(TrackLimits, ARespawnIsACutOnlyIfItGains) {
  EXPECT_TRUE(LimitsLap().DriveTo(200).Cross({-40, 0, 260}).LeapTo(260, 0.05).Counts());
  EXPECT_TRUE(LimitsLap().DriveTo(200).Cross({80, 0, 200}).LeapTo(200, 0.05).Counts());
  EXPECT_TRUE(LimitsLap().DriveTo(300).LeapTo(100, 0.05).Counts());
  EXPECT_TRUE(LimitsLap().DriveTo(300).CrossTo(240).LeapTo(300, 0.05).Counts());
  EXPECT_FALSE(LimitsLap().DriveTo(200).Cross({-40, 0, 260}).LeapTo(330, 0.05).Counts());
  // Ground that was lost and driven again is no credit for later.
  EXPECT_FALSE(LimitsLap().DriveTo(300).LeapTo(100, 0.05).DriveTo(310).LeapTo(380, 0.05).Counts());
}

TEST(TrackLimits, AnUnseenStretchMustHaveTakenTheTimeThatTheRoadNeeds) {
  EXPECT_FALSE(LimitsLap().DriveTo(100).LeapTo(130, 0.05).Counts());
  EXPECT_TRUE(LimitsLap().DriveTo(100).LeapTo(130, 1).Counts());
  // It is 100 m across the infield, and 257 m round the bend.
  const double opposite_m = LimitsLap().Opposite(350);
  EXPECT_FALSE(LimitsLap().DriveTo(350).LeapTo(opposite_m, 100.0 / 30).Counts());
  EXPECT_TRUE(LimitsLap().DriveTo(350).LeapTo(opposite_m, 257.0 / 30).Counts());
  for (const double tick_s : {0.002, 1.0, 4.0}) {
    LimitsLap car;
    car.tick_s = tick_s;
    EXPECT_TRUE(car.DriveTo(390).DriveTo(570, 5).Counts()) << tick_s;
  }
}

TEST(TrackLimits, ACutAcrossTheLineSpoilsBothLaps) {
  LimitsLap car;
  EXPECT_FALSE(car.DriveTo(car.LapM() - 200).CrossTo(car.LapM() + 100).Counts());
  EXPECT_TRUE(std::isnan(car.DriveTo(2 * car.LapM() + 5).out().best_lap_s[0]));
  EXPECT_FALSE(std::isnan(car.DriveTo(3 * car.LapM() + 5).out().best_lap_s[0]));
}

TEST(TrackLimits, AJumpMayBeFlownStraight) {
  const auto counts = [](const Track& track) {
    return LimitsLap(track).DriveTo(400).Cross({20, 3, 425}).CrossTo(478).Counts();
  };
  Track track = StadiumTrack();
  EXPECT_FALSE(counts(track));
  AddRaceZone(track, Zone::Kind::kJump, 81, 16);
  EXPECT_TRUE(counts(track));
  EXPECT_TRUE(LimitsLap().DriveTo(100).Cross({0, 30, 150}).CrossTo(200).Counts());
}

TEST(TrackLimits, AShortcutThatIsABranchIsLegalOnAnyRouteAndAtAnyRate) {
  Track track = StadiumTrack();
  // From z = 250 across to the back straight, which saves 320 m.
  const std::vector<Vec3> points = {{5, 0, 270}, {25, 0, 285}, {75, 0, 285}, {95, 0, 270}};
  AddPath(track, {.from = InterfaceId{51}, .rejoin = InterfaceId{143}}, points, 12);
  for (const double tick_s : {0.01, 0.2, 1.0}) {
    LimitsLap car(track);
    car.tick_s = tick_s;
    car.DriveTo(250);
    for (const Vec3& point : points) car.Cross(point);
    EXPECT_TRUE(car.CrossTo(car.Opposite(250)).Counts()) << tick_s;
  }
  LimitsLap unseen(track);
  EXPECT_TRUE(unseen.DriveTo(245).LeapTo(unseen.Opposite(245), 5).Counts());
  // To leave the road for the middle of that branch is still a cut.
  LimitsLap car(track);
  EXPECT_FALSE(
      car.DriveTo(170).Cross(points[2]).Cross(points[3]).CrossTo(car.Opposite(250)).Counts());
}

TEST(TrackLimits, HoldInARecordedRace) {
  const Guide guide(StadiumTrack());
  RaceStream stream(guide, 2);
  stream.outputs = {Output::kProgress};
  PositionLog log;
  for (int second = 0; second < 45; ++second) {
    const double station_m = 30.0 * second - 10;
    log[second] = {{1, stream.PointAt(station_m)},
                   {2, stream.PointAt(station_m + (station_m > 300 ? 350 : 0))}};
  }
  Must(ReplayRace(log, [&](double time_s, auto /*ids*/, std::span<const double> p) {
    return stream.TryTick(time_s, {{p[0], p[1], p[2]}, {p[3], p[4], p[5]}}).status();
  }));
  EXPECT_NEAR(stream.out.best_lap_s[0], stream.LapM() / 30, 1e-6);
  EXPECT_EQ(stream.out.laps[1], 1U);
  EXPECT_TRUE(std::isnan(stream.out.best_lap_s[1]));
}

}  // namespace
}  // namespace trackd
