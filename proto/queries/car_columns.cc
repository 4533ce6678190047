#include "proto/queries/car_columns.h"

#include "core/base/errors.h"
#include "core/traffic/bodies/convoy.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

// Calls `visit(column, values for each car, blank)` for each packed column that `batch` asks for.
template <typename Visitor>
void ForEachColumn(const CarBatch& batch, v1::CarAnswers& a, const Visitor& visit) {
  const auto add = [&](v1::Output output, auto* column, int width = 1) {
    using Value = std::decay_t<decltype(column->Get(0))>;
    if (batch.Wants(output)) visit(*column, width, std::numeric_limits<Value>::quiet_NaN());
  };
  add(v1::OUTPUT_STATION, a.mutable_station_m());
  add(v1::OUTPUT_TARGET_SPEED, a.mutable_target_speed_mps());
  add(v1::OUTPUT_PATH, a.mutable_path_ids());
  add(v1::OUTPUT_OFFSET, a.mutable_lateral_m());
  add(v1::OUTPUT_OFFSET, a.mutable_height_m());
  add(v1::OUTPUT_LINE_OFFSET, a.mutable_line_offset_m());
  add(v1::OUTPUT_WALLS, a.mutable_on_track());
  add(v1::OUTPUT_WALLS, a.mutable_t());
  add(v1::OUTPUT_WALLS, a.mutable_left_wall_m());
  add(v1::OUTPUT_WALLS, a.mutable_right_wall_m());
  add(v1::OUTPUT_DIRECTION, a.mutable_directions(), 3);
  add(v1::OUTPUT_CURVATURE, a.mutable_curvature_per_m());
  add(v1::OUTPUT_NEAREST, a.mutable_nearest_interface_ids());
  add(v1::OUTPUT_NEAREST, a.mutable_distance_m());
  add(v1::OUTPUT_NEAREST, a.mutable_inside_radius());
  add(v1::OUTPUT_NEAREST, a.mutable_node_max_speed_mps());
  add(v1::OUTPUT_AIM, a.mutable_aim_points(), 3);
  add(v1::OUTPUT_AIM, a.mutable_aim_at_end());
  add(v1::OUTPUT_STEERING, a.mutable_turns());
  add(v1::OUTPUT_STEERING, a.mutable_behind());
  add(v1::OUTPUT_STEERING, a.mutable_steer_rad());
  add(v1::OUTPUT_STEERING, a.mutable_steer_curvature_per_m());
  add(v1::OUTPUT_PROGRESS, a.mutable_progress_m());
  add(v1::OUTPUT_PROGRESS, a.mutable_laps());
  add(v1::OUTPUT_PROGRESS, a.mutable_this_lap_s());
  add(v1::OUTPUT_PROGRESS, a.mutable_last_lap_s());
  add(v1::OUTPUT_PROGRESS, a.mutable_best_lap_s());
  add(v1::OUTPUT_PROGRESS, a.mutable_places());
  add(v1::OUTPUT_PROGRESS, a.mutable_wrong_way());
  add(v1::OUTPUT_HINT, a.mutable_hints());
  add(v1::OUTPUT_TRAFFIC, a.mutable_traffic_speed_mps());
  add(v1::OUTPUT_TRAFFIC, a.mutable_yields_to_ids());
  add(v1::OUTPUT_TRAFFIC, a.mutable_hindrances());
  add(v1::OUTPUT_TRAFFIC, a.mutable_lanes());
}

bool WantsAny(const CarBatch& batch, std::initializer_list<v1::Output> outputs) {
  return std::ranges::any_of(outputs, [&](v1::Output output) { return batch.Wants(output); });
}

// What bodies add to the answers besides their columns.
size_t BytesOfBodies(const CarBatch& batch) {
  constexpr size_t kTrafficStateBytes = 128;
  size_t bytes = 0;
  for (int car = 0; batch.message().has_bodies() && std::cmp_less(car, batch.size()); ++car) {
    const BodyKind* kind = batch.KindOf(car);
    if (kind == nullptr) continue;
    if (batch.Wants(v1::OUTPUT_TRAILERS)) bytes += kind->trailers * sizeof(CarPlace);
    if (batch.Wants(v1::OUTPUT_STATE))
      bytes += kTrafficStateBytes + MostTrailPoints(*kind) * sizeof(Vec3);
  }
  return bytes;
}

}  // namespace

absl::Status CarColumns::CheckSize(const CarBatch& batch) {
  constexpr size_t kErrorBytes = 26;
  constexpr size_t kStateBytes = 90;
  size_t each = kErrorBytes + (batch.Wants(v1::OUTPUT_STATE) ? kStateBytes : 0);
  if (batch.Wants(v1::OUTPUT_PREVIEW))
    each += sizeof(double) + batch.preview().count * sizeof(PreviewSample);
  v1::CarAnswers none;
  ForEachColumn(batch, none,
                [&](auto& /*column*/, int width, auto blank) { each += width * sizeof blank; });
  each += BytesOfBodies(batch) / std::max<size_t>(batch.size(), 1);
  if (batch.size() * each <= kMaxAnswerBytes) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "the answers to {} cars would be over 4 MB; ask for less, or for {} cars at a time",
               batch.size(), kMaxAnswerBytes / each);
}

CarColumns::CarColumns(const CarBatch& batch, Fleet& fleet, v1::CarAnswers& answers)
    : batch_(batch),
      fleet_(fleet),
      answers_(answers),
      wants_road_frame_(
          WantsAny(batch, {v1::OUTPUT_OFFSET, v1::OUTPUT_LINE_OFFSET, v1::OUTPUT_WALLS,
                           v1::OUTPUT_DIRECTION, v1::OUTPUT_STEERING, v1::OUTPUT_PROGRESS})),
      wants_details_(wants_road_frame_ ||
                     WantsAny(batch, {v1::OUTPUT_PATH, v1::OUTPUT_CURVATURE, v1::OUTPUT_NEAREST,
                                      v1::OUTPUT_AIM, v1::OUTPUT_PREVIEW})) {
  ForEachColumn(batch, answers, [&](auto& column, int width, auto blank) {
    column.Resize(width * static_cast<int>(batch.size()), blank);
  });
  if (!batch.Wants(v1::OUTPUT_PREVIEW)) return;
  samples_.resize(batch.preview().count);
  SizePreview(batch.size(), samples_.size(), answers.mutable_preview());
}

void CarColumns::Answer(const DriverQueries& driver_queries, std::span<const std::uint32_t> cars) {
  for (size_t first = 0; first < cars.size(); first += kChunk)
    AnswerChunk(driver_queries, cars.subspan(first, std::min(kChunk, cars.size() - first)));
}

void CarColumns::AnswerChunk(const DriverQueries& driver_queries,
                             std::span<const std::uint32_t> cars) {
  const std::span<LocateQuery> located_cars = std::span(located_cars_).first(cars.size());
  const std::span<std::uint64_t> hints = fleet_.hints();
  for (size_t i = 0; i < cars.size(); ++i) {
    located_cars[i].point = TripleAt(batch_.message().positions(), cars[i]);
    located_cars[i].hint = hints[cars[i]];
  }
  driver_queries.Locate(located_cars);
  if (batch_.Wants(v1::OUTPUT_STATION)) {
    double* const column = answers_.mutable_station_m()->mutable_data();
    for (size_t i = 0; i < cars.size(); ++i)
      column[cars[i]] = driver_queries.road().StationAt(located_cars[i].place);
  }
  if (batch_.Wants(v1::OUTPUT_TARGET_SPEED)) {
    std::array<double, kChunk> speeds_mps;
    driver_queries.TargetSpeeds(located_cars, speeds_mps);
    double* const column = answers_.mutable_target_speed_mps()->mutable_data();
    for (size_t i = 0; i < cars.size(); ++i) column[cars[i]] = speeds_mps[i];
  }
  for (size_t i = 0; i < cars.size() && wants_details_; ++i)
    AddDetails(driver_queries, located_cars[i], static_cast<int>(cars[i]));
  for (size_t i = 0; i < cars.size(); ++i) hints[cars[i]] = located_cars[i].hint;
}

void CarColumns::AddDetails(const DriverQueries& driver_queries, const LocateQuery& located,
                            int car) {
  const RoadFrame road_frame =
      wants_road_frame_ ? RoadFrameAt(driver_queries.route_view(), located.place, located.point)
                        : RoadFrame{};
  if (batch_.Wants(v1::OUTPUT_PATH))
    answers_.set_path_ids(car, Number(driver_queries.road().PathAt(located.place).id));
  if (batch_.Wants(v1::OUTPUT_OFFSET)) {
    answers_.set_lateral_m(car, road_frame.lateral_m);
    answers_.set_height_m(car, road_frame.height_m);
  }
  if (batch_.Wants(v1::OUTPUT_LINE_OFFSET))
    answers_.set_line_offset_m(car, driver_queries.LineOffsetM(located, road_frame));
  if (batch_.Wants(v1::OUTPUT_WALLS)) {
    const WallGaps gaps =
        GapsToWalls(driver_queries.route_view(), located.place, road_frame, located.point);
    answers_.set_on_track(car, gaps.on_track);
    answers_.set_t(car, gaps.t);
    answers_.set_left_wall_m(car, gaps.left_m);
    answers_.set_right_wall_m(car, gaps.right_m);
  }
  if (batch_.Wants(v1::OUTPUT_DIRECTION))
    SetTriple(answers_.mutable_directions(), car, driver_queries.Direction(road_frame));
  if (batch_.Wants(v1::OUTPUT_CURVATURE))
    answers_.set_curvature_per_m(car, driver_queries.CurvaturePerM(located.place));
  if (batch_.Wants(v1::OUTPUT_NEAREST))
    AddNearest(driver_queries.NearestTo(located, fleet_.hints()[car] != 0), car);
  if (batch_.Wants(v1::OUTPUT_AIM) || batch_.Wants(v1::OUTPUT_STEERING))
    AddAimAndSteering(driver_queries, located, road_frame, car);
  if (batch_.Wants(v1::OUTPUT_PREVIEW)) {
    const double reach_m =
        driver_queries.Preview(located.place, batch_.preview().length_m, samples_);
    EncodePreview(car, reach_m, samples_, answers_.mutable_preview());
  }
  if (batch_.Wants(v1::OUTPUT_PROGRESS)) AddProgress(driver_queries, located, road_frame, car);
}

void CarColumns::AddNearest(const Nearest& nearest, int car) {
  answers_.set_nearest_interface_ids(car, Number(nearest.interface));
  answers_.set_distance_m(car, nearest.distance_m);
  answers_.set_inside_radius(car, nearest.inside_radius);
  answers_.set_node_max_speed_mps(car, nearest.node_max_speed_mps.value_or(kInfinity));
}

void CarColumns::AddAimAndSteering(const DriverQueries& driver_queries, const LocateQuery& located,
                                   const RoadFrame& road_frame, int car) {
  const v1::CarBatch& asked = batch_.message();
  const bool aims = batch_.Wants(v1::OUTPUT_AIM) || asked.targets().empty();
  const Aim aim = aims ? driver_queries.AimFrom(located.place, batch_.LookAheadM(car)) : Aim{};
  if (batch_.Wants(v1::OUTPUT_AIM)) WriteAim(aim, car, answers_);
  if (!batch_.Wants(v1::OUTPUT_STEERING)) return;
  const Steering steering = driver_queries.Steer(
      located, road_frame, TripleAt(asked.forwards(), car),
      asked.targets().empty() ? driver_queries.TargetOf(located.place, batch_.LookAheadM(car), aim)
                              : TripleAt(asked.targets(), car),
      batch_.straight_within_rad());
  WriteSteering(steering, car, answers_);
}

void CarColumns::AddProgress(const DriverQueries& driver_queries, const LocateQuery& located,
                             const RoadFrame& road_frame, int car) {
  const v1::CarBatch& asked = batch_.message();
  Sighting sighting{located.place, asked.time_s(), driver_queries.vehicle().length_m};
  if (!asked.forwards().empty())
    sighting.faces_back =
        Dot(TripleAt(asked.forwards(), car), driver_queries.Direction(road_frame)) < 0;
  Progress& progress = fleet_.progress()[car];
  progress.Note(driver_queries.route_view(), sighting);
  answers_.set_progress_m(car, progress.DistanceM());
  answers_.set_laps(car, progress.laps);
  answers_.set_this_lap_s(car, progress.LapS());
  answers_.set_last_lap_s(car, progress.last_lap_s);
  answers_.set_best_lap_s(car, progress.best_lap_s);
  answers_.set_wrong_way(car, progress.wrong_way);
}

void CarColumns::Finish() {
  if (batch_.Wants(v1::OUTPUT_PROGRESS))
    Rank(ValuesOf(answers_.progress_m()),
         {answers_.mutable_places()->mutable_data(), batch_.size()});
  if (batch_.Wants(v1::OUTPUT_HINT))
    std::ranges::copy(fleet_.hints(), answers_.mutable_hints()->mutable_data());
  for (size_t car = 0; car < batch_.size() && batch_.Wants(v1::OUTPUT_STATE); ++car)
    EncodeState(fleet_.hints()[car], fleet_.progress()[car], answers_.add_states());
}

}  // namespace trackd
