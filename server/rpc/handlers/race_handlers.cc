#include <cmath>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/base/text.h"
#include "core/race/race_control.h"
#include "core/race/spawn_poses.h"
#include "core/world/exact_ground.h"
#include "proto/queries/drive_codec.h"
#include "server/rpc/handlers.h"
#include "trackd/v1/drive_service.pb.h"

namespace trackd {
namespace {

void EncodeStanding(const Standing& standing, v1::GetStandingsResponse::Entry* entry) {
  entry->set_car_id(standing.car_id);
  entry->set_stream(standing.stream);
  entry->set_place(standing.place);
  entry->set_laps(standing.laps);
  entry->set_progress_m(standing.progress_m);
  entry->set_gap_s(standing.gap_s);
  entry->set_interval_s(standing.interval_s);
  if (!std::isnan(standing.last_lap_s)) entry->set_last_lap_s(standing.last_lap_s);
  if (!std::isnan(standing.best_lap_s)) entry->set_best_lap_s(standing.best_lap_s);
  entry->mutable_last_sectors_s()->Assign(standing.last_sectors_s.begin(),
                                          standing.last_sectors_s.end());
  entry->mutable_best_sectors_s()->Assign(standing.best_sectors_s.begin(),
                                          standing.best_sectors_s.end());
  entry->set_invalid_laps(standing.invalid_laps);
  entry->set_flag(static_cast<v1::RaceFlag>(standing.flag));
  entry->set_pit_state(static_cast<v1::PitState>(standing.pit_state));
  entry->set_pit_stops(standing.pit_stops);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::GetStandingsRequest& request,
                    v1::GetStandingsResponse& response) {
  const std::string& token = request.page_token();
  std::uint32_t first = 0;
  if (!token.empty() && !absl::SimpleAtoi(token, &first))
    return Invalid("page_token is {}; give the one of the last page", Quote(token));
  ASSIGN_OR_RETURN(const auto session, call.backend.sessions.Open(request.session()));
  const size_t page_size = PageSize(request.page_size(), 1000);
  session->LiveRace()->ListStandings(first, [&](const Standing& standing) {
    if (std::cmp_equal(response.entries_size(), page_size)) {
      response.set_next_page_token(std::to_string(standing.place - 1));
      return false;
    }
    EncodeStanding(standing, response.add_entries());
    return true;
  });
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::GetPosesRequest& request,
                    v1::GetPosesResponse& response) {
  RETURN_IF_ERROR(CheckBatchSize(call.backend, "places", request.places_size()));
  ASSIGN_OR_RETURN(const auto view,
                   call.backend.sessions.Read(request.session(), request.min_revision()));
  Stamp(*view, response);
  ASSIGN_OR_RETURN(
      const RouteView route_view,
      view->guide->RouteViewFor({.reversed = request.reversed(), .ignores_switches = true}));
  ASSIGN_OR_RETURN(const SnapOptions ground, Decode(request.ground(), view->workspace.settings));
  ASSIGN_OR_RETURN(const QueryFrame frame, QueryFrameOf(request, view->workspace));
  const ExactGround world(request.ground().ignore_meshes() ? World() : view->world);
  const Vehicle any;
  const Site site{route_view, view->pose(), any, world, ground};
  for (const v1::GetPosesRequest::At& at : request.places()) {
    CheckInterruptionSometimes();
    const absl::StatusOr<SpawnPose> spot = PoseAt(
        site,
        {PathId{at.station().path_id()}, at.station().station_m(), frame.Signed(at.lateral_m())});
    if (!spot.ok()) return Within(fmt::format("places[{}]", response.spots_size()), spot.status());
    Encode(route_view.road(), *spot, frame, response.add_spots());
  }
  return absl::OkStatus();
}

}  // namespace trackd
