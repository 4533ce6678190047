// Runs a railway in process, and fails the test if two trains ever touch.
#pragma once

#include "core/traffic/rail/railway.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"
#include "tests/support/traffic_rig.h"

namespace trackd {

inline Track Marked(Track track, const std::map<std::uint64_t, Attributes::Map>& marks) {
  for (const auto& [id, map] : marks)
    Alter(track, id, [&map = map](Interface& iface) { iface.attributes = Attributes(map); });
  Must(track.Check());
  return track;
}

struct RailRig {
  explicit RailRig(const Track& track, const RailwayOptions& options = {}, RailwayState state = {})
      : now_s(state.time_s.value_or(0)), railway(options, std::move(state)) {
    SetTrack(track);
  }

  void SetTrack(const Track& track) { scene.guide = std::make_shared<Guide>(track); }
  const std::vector<Train>& trains() const { return railway.state().trains; }

  void Run(int seconds, const std::function<void()>& each = [] {}) {
    for (int tick = 0; tick < 8 * seconds; ++tick, now_s += 0.125) {
      for (const TrainEvent& event : Must(railway.Run(scene, now_s, {}, owner)))
        events.push_back(event);
      for (const Train& a : trains()) {
        for (const Train& b : trains()) {
          if (a.id < b.id && a.traffic_state.present && b.traffic_state.present) {
            ASSERT_FALSE(Touch(a, b)) << now_s;
          }
        }
      }
      each();
    }
  }

  bool Touch(const Train& a, const Train& b) const {
    return std::ranges::any_of(a.places, [&](const CarPlace& one) {
      return std::ranges::any_of(
          b.places, [&](const CarPlace& other) { return BoxesOverlap(scene.vehicle, one, other); });
    });
  }

  double now_s;
  Railway railway;
  Railway::Scene scene{.vehicle = *FindVehicle("train")};
  std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
  Traffic::Owner owner{traffic, 1000};
  std::vector<TrainEvent> events;
};

}  // namespace trackd
