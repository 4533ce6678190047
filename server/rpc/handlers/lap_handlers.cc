// The RPC that samples a track's lines.
#include "core/base/errors.h"
#include "core/road/queries/path_laps.h"
#include "proto/codec/model_codec.h"
#include "server/rpc/handlers.h"
#include "trackd/v1/track_service.pb.h"

namespace trackd {
namespace {

constexpr size_t kSampleBytes = 48;
constexpr size_t kLapBytes = 48;  // At most, without its samples.

void AddSample(const View& view, const LapPoint& at, v1::Lap& lap) {
  const Road& road = view.guide->road();
  const Vec3 point = view.pose().ToWorld(at.point);
  for (const double coordinate : {point.x, point.y, point.z}) lap.add_points(coordinate);
  lap.add_distance_m(at.distance_m);
  lap.add_speed_mps(at.speed_mps);
  lap.add_interface_ids(Number(road.sections()[SlotAtOrBefore(road, at.place)].iface->id));
}

}  // namespace

absl::Status Handle(const Call& call, const v1::GetLapsRequest& request,
                    Send<v1::GetLapsResponse> send) {
  ASSIGN_OR_RETURN(const auto view,
                   call.backend.sessions.Read(request.session(), request.min_revision()));
  ASSIGN_OR_RETURN(const Vehicle vehicle, FindVehicle(request.vehicle(), view->workspace.vehicles));
  ASSIGN_OR_RETURN(const Capacity::Share memory, call.ReserveCopies(view->workspace, 1));
  ASSIGN_OR_RETURN(const std::vector<PathLap> laps,
                   DriveEveryPath(*view->guide, vehicle, DecodeSmall(request.line())));
  v1::GetLapsResponse part;
  Stamp(*view, part);
  size_t bytes = 0;
  for (const PathLap& lap : laps) {
    for (auto next = lap.points.begin(); next != lap.points.end();) {
      if (bytes >= kPartBytes) {
        RETURN_IF_ERROR(send(part));
        part.clear_laps();
        bytes = 0;
      }
      v1::Lap& listed = *part.add_laps();
      listed.set_path_id(Number(view->layout().paths()[lap.path].path->id));
      if (lap.time_s) listed.set_time_s(*lap.time_s);
      bytes += kLapBytes;
      do {
        AddSample(*view, *next++, listed);
        bytes += kSampleBytes;
      } while (next != lap.points.end() && bytes < kPartBytes);
    }
  }
  return send(part);
}

}  // namespace trackd
