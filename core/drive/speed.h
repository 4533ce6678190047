// The question that a driver asks: where am I, where do I steer, and how fast may I go?
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/drive/envelope_cache.h"
#include "core/drive/road.h"

namespace trackd {

inline constexpr double kMaxLookAheadM = 10'000;

// Points and directions are in world space. drive_service.proto describes each field.
struct SpeedQuery {
  struct Station {
    PathId path{};  // kNoPath means the main path.
    double station_m = 0;
  };

  Vec3 position;
  Profile profile;
  std::uint64_t hint = 0;
  std::optional<Station> hint_station;  // Used if there is no `hint`.
  double look_ahead_m = 0;
};

struct SpeedAnswer {
  InterfaceId nearest_interface{};
  double distance_m = 0;
  bool inside_radius = false;
  std::optional<double> node_max_speed_mps;

  double target_speed_mps = 0;

  PathId path{};
  double station_m = 0;
  double lateral_m = 0;
  double height_m = 0;
  bool on_track = false;
  Vec3 direction;
  Vec3 aim_point;
  bool aim_at_end = false;
  std::uint64_t hint = 0;
};

// Answers queries on one shape of a track, whatever its pose. Thread-safe.
class Guide {
 public:
  // Builds the envelope of the default profile, so that drivers don't wait for it.
  explicit Guide(Track track);

  // The guide to `track`, which `change` made from the track of `earlier`. It has ready the
  // envelopes that were lately asked for, and keeps whatever the change leaves as it was.
  static std::shared_ptr<const Guide> After(const std::shared_ptr<const Guide>& earlier,
                                            const Track& track, const TrackChange& change);

  const Road& road() const { return road_; }

  // FAILED_PRECONDITION if the track has no interfaces.
  absl::StatusOr<SpeedAnswer> Answer(const Pose& pose, const SpeedQuery& query) const;

 private:
  Guide(Track track, const Guide& earlier, const std::vector<Slot>* changed);

  void BuildDefaultEnvelope();

  Road road_;
  EnvelopeCache envelopes_;
};

}  // namespace trackd
