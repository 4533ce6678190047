// One racer's choices among its rivals: where across the road to drive, and how hard to press.
//
// It plans about five times a second (race_planner.h), and tells the other racers of that plan. On
// the ticks between, it only watches the cars that it follows. docs/racing.md gives the rules.
#pragma once

#include <span>

#include "core/race/driver_style.h"
#include "core/traffic/racecraft/race_planner.h"
#include "core/traffic/racecraft/racer_path.h"

namespace trackd {

struct RacerInputs {
  const DriverQueries& queries;
  const CarDriver& driver;  // As the last tick left it. It may be empty.
  const DriverStyle& style;
  const RaceOrders& orders;
  const RoadFrame& road_frame;
  const Rival& self;
  std::span<const Rival> rivals;  // In order of ahead_m, and at most kMaxRivals.
  double time_s = 0;
  bool yields_to_racer = false;  // Traffic holds it back for another racer, as where roads meet.
  bool goes_first =
      false;  // Traffic has chosen it to end a circle of cars that wait for each other.
};

// It is plain numbers with no padding, so its bytes can be saved. Not thread-safe.
class Racer {
 public:
  // Adds to `advice`, which may then point to `path`, and that to this racer.
  void Advise(const RacerInputs& inputs, RacerPath& path, DrivingAdvice& advice);

  const RacerIntent& intent() const { return intent_; }

  // The velocity since the last tick, for a car that reports none.
  Vec3 VelocityTo(const Vec3& position, double time_s) const;

  // False for values that it cannot go on from.
  bool IsSound() const;

 private:
  // On each tick.
  double KeepTime(const RacerInputs& inputs);
  bool WaitsToRejoin(const RacerInputs& inputs, bool faces_away);
  void TakeTurn(const RacerInputs& inputs, double tick_s, DrivingAdvice& advice);
  void NoteStanding(const RacerInputs& inputs, double tick_s, bool held);
  double WatchRivals(const RacerInputs& inputs, double tick_s, DrivingAdvice& advice);
  double PlannedMps2(double speed_mps) const;
  void ForgetPlan();

  // In racer_planning.cc.
  void Plan(const RacerInputs& inputs, double most_mps);
  void MatchNotes(std::span<const Rival> rivals);
  void SetStart(const Rival& self, PlannerInputs& planner) const;
  void RecallTimeline(PlannerInputs& planner) const;
  void Defend(const RacerInputs& inputs, PlannerInputs& planner);
  void Unblock(const RacerInputs& inputs, const PlannerInputs& planner, const RacePlan& plan);
  void Adopt(const PlannerInputs& planner, const RacePlan& plan);
  void NameManoeuvre(const PlannerInputs& planner, const RacePlan& plan);
  void Share(const PlannerInputs& planner, const RacePlan& plan);

  RacerIntent intent_;
  std::array<RivalNote, kMaxRivals> notes_{};
  BodyId defends_from_{};
  BodyId nudges_{};
  Vec3 position_;
  double time_s_ = 0;

  // All from here on are floats.
  float ticks_ = 0;         // It stops counting at 3.
  float has_clock_ = 0;     // 1 once the time has moved.
  float plan_in_s_ = 0;     // Until the next plan.
  float driven_m_ = 0;      // Since the last one.
  float stretch_ = 1;       // Metres of its path for each metre of the line.
  float step_s_ = 0;        // Of the last plan. Zero if there is none.
  float braking_mps2_ = 0;  // What it had to spare then.
  float delay_s_ = 0;
  float walk_mps_ = 0;
  std::array<float, 3> allowed_mps_{};
  std::array<float, kPlanSteps + 1> along_m_{};

  float stalled_s_ = 0;  // For how long it has stood although it might go,
  float blocked_s_ = 0;  // and for how long because it might not.
  float yielded_s_ = 0;  // For how long traffic has kept it standing for another racer.
  float grid_s_ = 0;     // For how much longer it expects standing racers to go.
  float rejoins_ = 0;    // 1 from a spin until it is back on the road and faces along it.
  float waited_s_ = 0;   // Since then.
  float backing_s_ = 0;  // For how much longer it reverses.

  float eased_s_ = 0;  // For how long it has lifted off for others. Negative while it refuses to.
  float in_wake_ = 0;  // 1 if it is close behind another car.
  float creeps_ = 0;   // 1 while it steers out from behind one that stands.
  float defends_side_ = 0;  // The side that it has moved to cover,
  float defends_m_ = 0;     // for this much further. It makes no other move until past the bend,
  float bend_m_ = 0;        // which is this far.
  [[maybe_unused]] float unused_ = 0;  // So that it has no padding.
  KeptPath path_;
};

}  // namespace trackd
