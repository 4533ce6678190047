#include "client/trackctl/station_range.h"

#include <algorithm>

#include "client/cpp/transfers.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"

namespace trackd {
namespace {

absl::StatusOr<double> StationOfOption(const Invocation& call, const char* option,
                                       const v1::Path& path, double absent_m) {
  // A length that `show` has rounded up still means the end.
  constexpr double kRoundingM = 0.05;
  const double station_m = call.Number(option, absent_m);
  const double least_m = path.closed() ? -path.length_m() : 0;
  if (station_m >= least_m && station_m <= path.length_m() + kRoundingM)
    return station_m < 0 ? station_m + path.length_m() : std::min(station_m, path.length_m());
  return Invalid("{} is {}, but path {} is {} m long", option, station_m, path.id(),
                 Rounded(path.length_m()));
}

}  // namespace

std::vector<Parameter> StationRangeParameters() {
  return Concat({RangeParameters(),
                 {{"--from-station", Takes::kNumber, "S",
                   "Only from this station of the main path or --path"},
                  {"--to-station", Takes::kNumber, "S", "Only up to this station"}}});
}

bool HasStations(const Invocation& call) {
  return call.Has("--from-station") || call.Has("--to-station");
}

absl::StatusOr<const v1::Path*> ChosenPath(const Invocation& call,
                                           const v1::GetTrackResponse& track) {
  for (const v1::Path& path : track.paths()) {
    if (call.Has("--path") && path.id() != call.Whole("--path")) continue;
    if (path.interfaces().empty()) return Invalid("path {} has no interfaces", path.id());
    return &path;
  }
  return call.Has("--path") ? Invalid("path {} does not exist", call.Whole("--path"))
                            : Invalid("the track is empty");
}

absl::StatusOr<RangeEnds> ReadStations(const Invocation& call, const v1::Path& path, double from_m,
                                       double to_m) {
  if (call.Has("--from") || call.Has("--to"))
    return Invalid("give the range by interfaces or by stations, not both");
  ASSIGN_OR_RETURN(from_m, StationOfOption(call, "--from-station", path, from_m));
  ASSIGN_OR_RETURN(to_m, StationOfOption(call, "--to-station", path, to_m));
  if (from_m == to_m || (from_m > to_m && !path.closed())) {
    return Invalid("the range is from station {} to {}; it must end after it starts",
                   Rounded(from_m), Rounded(to_m));
  }
  std::vector<double> stations_m;
  for (const v1::Interface& iface : path.interfaces()) stations_m.push_back(iface.station_m());
  if (path.closed()) stations_m.push_back(path.length_m());
  // The step that holds a station, and how far along it that is.
  const auto place_of = [&](double station_m) {
    const auto end = std::upper_bound(stations_m.begin() + 1, stations_m.end() - 1, station_m);
    return std::pair(static_cast<int>(end - stations_m.begin()) - 1,
                     (station_m - end[-1]) / std::max(*end - end[-1], 1e-9));
  };
  const auto [from_step, from_share] = place_of(from_m);
  const auto [to_step, to_share] = place_of(to_m);
  const int count = path.interfaces_size();
  const int lap = from_m > to_m ? count : 0;
  int first = from_step + (from_share >= 0.9 ? 1 : 0);
  int last = lap + to_step + (to_share > 0.1 ? 1 : 0);
  if (last <= first) {
    first = from_step;
    last = lap + to_step + (to_share > 0 ? 1 : 0);
  }
  if (last == first) return Invalid("the range covers no road; it must end after it starts");
  return RangeEnds{first % count, std::min(last, first + count) % count};
}

absl::Status ReadStationRange(const Invocation& call, v1::Range* range) {
  ReadRange(call, range);
  if (!HasStations(call)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const v1::GetTrackResponse track, FetchTrack(call.client, call.Session(), {}));
  ASSIGN_OR_RETURN(const v1::Path* path, ChosenPath(call, track));
  ASSIGN_OR_RETURN(const RangeEnds ends, ReadStations(call, *path, 0, path->length_m()));
  range->mutable_path()->set_id(path->id());
  if (ends.first == ends.last) return absl::OkStatus();
  range->mutable_first()->set_id(path->interfaces(ends.first).id());
  range->mutable_last()->set_id(path->interfaces(ends.last).id());
  return absl::OkStatus();
}

}  // namespace trackd
