#include "proto/queries/train_runner.h"

#include "car_state.pb.h"
#include "core/base/errors.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/body_codec.h"
#include "proto/queries/drive_codec.h"

namespace trackd {
namespace {

static_assert(static_cast<int>(TrainEvent::Kind::kRemoved) == v1::TrainEvent::KIND_REMOVED);

void EncodeReservation(const Reservation& reservation, internal::RailwayState::Train& message) {
  const auto add = [](const std::vector<KeptFork>& junctions, auto& ids) {
    for (const KeptFork& junction : junctions) {
      ids.Add(Number(junction.fork));
      ids.Add(Number(junction.path));
    }
  };
  message.set_way_m(reservation.ahead_m);
  add(reservation.arrivals, *message.mutable_arrivals());
  add(reservation.departures, *message.mutable_departures());
  message.set_to_sink(reservation.to_sink);
  if (reservation.halt_m < kInfinity) message.set_halt_m(reservation.halt_m);
  if (reservation.waits_since_s) message.set_waits_since_s(*reservation.waits_since_s);
  message.set_waits_for_id(Number(reservation.waits_for));
}

Reservation DecodeReservation(const internal::RailwayState::Train& message) {
  const auto junctions = [](const auto& ids) {
    std::vector<KeptFork> found(ids.size() / 2);
    for (int i = 0; i < ids.size() / 2; ++i)
      found[i] = {InterfaceId{ids[2 * i]}, PathId{ids[2 * i + 1]}};
    return found;
  };
  return {.ahead_m = message.way_m(),
          .arrivals = junctions(message.arrivals()),
          .departures = junctions(message.departures()),
          .to_sink = message.to_sink(),
          .halt_m = message.has_halt_m() ? message.halt_m() : kInfinity,
          .waits_since_s = If(message.has_waits_since_s(), message.waits_since_s()),
          .waits_for = BodyId{message.waits_for_id()}};
}

std::string EncodeRailway(const RailwayState& state) {
  internal::RailwayState message;
  message.set_time_s(state.time_s.value_or(0));
  message.set_draws(state.draws);
  message.set_next_id(state.next_id);
  for (const auto& [spawn, due_s] : state.due_s) {
    message.add_spawn_ids(Number(spawn));
    message.add_spawn_due_s(due_s);
  }
  for (const Train& train : state.trains) {
    internal::RailwayState::Train* added = message.add_trains();
    added->set_id(Number(train.id));
    added->set_cars(train.cars);
    added->set_reversed(train.reversed);
    added->set_hint(train.hint);
    added->set_share(train.place.share);
    added->set_speed_mps(train.speed_mps);
    added->set_run_m(train.showing.run_m);
    added->set_sunk_m(train.showing.sunk_m);
    added->set_mark_id(Number(train.mark));
    if (train.leaves_s) added->set_leaves_s(*train.leaves_s);
    added->set_sinks(train.sinks);
    Encode(train.traffic_state, added->mutable_body());
    EncodeReservation(train.reservation, *added);
  }
  return message.SerializeAsString();
}

std::optional<RailwayState> DecodeRailway(const std::string& bytes) {
  if (bytes.empty()) return RailwayState{};
  internal::RailwayState message;
  if (!message.ParseFromString(bytes) || message.spawn_ids_size() != message.spawn_due_s_size())
    return std::nullopt;
  RailwayState state{
      .time_s = message.time_s(), .draws = message.draws(), .next_id = message.next_id()};
  for (int i = 0; i < message.spawn_ids_size(); ++i)
    state.due_s[InterfaceId{message.spawn_ids(i)}] = message.spawn_due_s(i);
  for (const internal::RailwayState::Train& train : message.trains()) {
    std::optional<TrafficState> traffic_state = Decode(train.body());
    if (!traffic_state) return std::nullopt;
    state.trains.push_back({.id = BodyId{train.id()},
                            .cars = DecodeSmall(train.cars()),
                            .reversed = train.reversed(),
                            .hint = train.hint(),
                            .place = {.share = train.share()},
                            .speed_mps = train.speed_mps(),
                            .showing = {train.run_m(), train.sunk_m()},
                            .mark = InterfaceId{train.mark_id()},
                            .leaves_s = If(train.has_leaves_s(), train.leaves_s()),
                            .sinks = train.sinks(),
                            .traffic_state = *std::move(traffic_state),
                            .reservation = DecodeReservation(train)});
  }
  if (!state.IsSound()) return std::nullopt;
  return state;
}

void EncodeTrain(const Train& train, const Road& road, const Pose& pose, const QueryFrame& frame,
                 v1::Train* message) {
  message->set_id(Number(train.id));
  message->set_cars(train.cars);
  message->set_first_car(train.first_car);
  for (const CarPlace& local : train.places) {
    const CarPlace car = InWorld(local, pose);
    AddTriple(message->mutable_positions(), frame.PointOut(car.position));
    AddTriple(message->mutable_forwards(), frame.DirectionOut(car.forward));
  }
  message->set_speed_mps(train.speed_mps);
  message->set_path_id(Number(road.PathAt(train.place).id));
  message->set_station_m(road.StationAt(train.place));
  message->set_hindrance(Encode(train.advice.hindrance));
  message->set_yields_to_id(Number(train.advice.yields_to));
}

void EncodeEvent(const TrainEvent& event, const Track& track, v1::TrainEvent* message) {
  message->set_kind(static_cast<v1::TrainEvent::Kind>(event.kind));
  message->set_time_s(event.time_s);
  message->set_train_id(Number(event.train));
  message->set_interface_id(Number(event.iface));
  if (const Link* link = track.interfaces().Find(event.iface))
    message->set_name(RailNameOf(link->iface));
}

}  // namespace

absl::Status TrainRunner::Begin(const v1::RunTrainsRequest& request) {
  const v1::RailwayOptions& given = request.options();
  RailwayOptions options{.seed = given.seed(), .layer = DecodeSmall(given.layer())};
  if (given.has_gap_m()) options.gap_m = given.gap_m();
  if (given.has_max_trains()) options.max_trains = given.max_trains();
  RETURN_IF_ERROR(Within("options", CheckRailwayOptions(options)));
  std::optional<RailwayState> state = DecodeRailway(request.state());
  if (!state)
    return Invalid("state is damaged; give it as it was answered, or empty to start afresh");
  ticker_.emplace(options, given.vehicle(), *std::move(state), max_bodies_);
  return absl::OkStatus();
}

absl::Status TrainRunner::Answer(const Workspace& workspace,
                                 const std::shared_ptr<const Guide>& guide,
                                 const std::shared_ptr<Traffic>& traffic,
                                 const v1::RunTrainsRequest& request,
                                 v1::RunTrainsResponse& response) {
  ASSIGN_OR_RETURN(const QueryFrame frame, QueryFrameOf(request, workspace));
  if (!ticker_) RETURN_IF_ERROR(Begin(request));
  std::vector<SpawnRequest> spawns;
  spawns.reserve(request.spawns_size());
  for (const v1::RunTrainsRequest::Spawn& spawn : request.spawns())
    spawns.push_back({InterfaceId{spawn.interface_id()}, DecodeSmall(spawn.cars())});
  ASSIGN_OR_RETURN(const std::vector<TrainEvent> events,
                   ticker_->Tick(workspace, guide, traffic, request.time_s(), spawns));

  response.Clear();
  for (const Train* train : ticker_->PresentTrains())
    EncodeTrain(*train, guide->road(), workspace.track.pose(), frame, response.add_trains());
  for (const TrainEvent& event : events) EncodeEvent(event, workspace.track, response.add_events());
  if (request.wants_state()) response.set_state(EncodeRailway(ticker_->state()));
  if (response.ByteSizeLong() <= kMaxAnswerBytes) return absl::OkStatus();
  return Error(
      reason::kLimitExceeded,
      "the answer would be over 4 MB; run fewer trains on this stream, or ask for no state");
}

}  // namespace trackd
