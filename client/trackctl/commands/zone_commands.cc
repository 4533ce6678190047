// Commands on zones and the weather.
#include <algorithm>
#include <map>

#include "client/cpp/transfers.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "client/trackctl/station_range.h"
#include "client/trackctl/surface_text.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

// Where the ends of a track's zones are.
class ZoneEnds {
 public:
  explicit ZoneEnds(const v1::GetTrackResponse& track) {
    for (const v1::Zone& zone : track.zones())
      ends_.insert({{zone.first_interface_id(), {}}, {zone.last_interface_id(), {}}});
    for (const v1::Path& path : track.paths()) {
      for (const v1::Interface& iface : path.interfaces()) {
        if (const auto end = ends_.find(iface.id()); end != ends_.end())
          end->second = {&path, iface.station_m()};
      }
    }
  }

  const v1::Path& PathOf(const v1::Zone& zone) const {
    return *ends_.at(zone.first_interface_id()).first;
  }
  double FromM(const v1::Zone& zone) const { return ends_.at(zone.first_interface_id()).second; }

  // A zone that ends on the start line ends at the lap's length.
  double ToM(const v1::Zone& zone) const {
    const auto& [path, station_m] = ends_.at(zone.last_interface_id());
    return zone.last_interface_id() == path->interfaces(0).id() ? path->length_m() : station_m;
  }

 private:
  std::map<std::uint64_t, std::pair<const v1::Path*, double>> ends_;
};

absl::Status ReadZoneFields(const Invocation& call, v1::ZoneFields* fields) {
  if (call.Has("--name")) fields->set_name(call.Text("--name"));
  if (call.Has("--from")) fields->mutable_first_interface()->set_id(call.Whole("--from"));
  if (call.Has("--to")) fields->mutable_last_interface()->set_id(call.Whole("--to"));
  if (call.Has("--from-t")) fields->set_from_t(call.Number("--from-t"));
  if (call.Has("--to-t")) fields->set_to_t(call.Number("--to-t"));
  if (call.Has("--grip")) fields->set_grip(call.Number("--grip"));
  if (!call.Has("--kind")) return absl::OkStatus();
  std::string name = LowerCase(call.Text("--kind"));
  std::ranges::replace(name, '-', '_');
  for (int number = v1::Zone::KIND_SURFACE; number <= v1::Zone::Kind_MAX; ++number) {
    const auto kind = static_cast<v1::Zone::Kind>(number);
    if (ZoneKindName(kind) == name) fields->set_kind(kind);
  }
  if (fields->has_kind()) return absl::OkStatus();
  return Invalid(
      "--kind is {}; it must be surface, jump or hole, or for a race sector, pit_box, "
      "no_overtaking or yellow_flag",
      Quote(call.Text("--kind")));
}

// Sets both ends from stations, and says where they came to lie.
absl::StatusOr<std::string> PlaceZone(const Invocation& call, const v1::Path& path, double from_m,
                                      double to_m, v1::ZoneFields* fields) {
  ASSIGN_OR_RETURN(const RangeEnds ends, ReadStations(call, path, from_m, to_m));
  const v1::Interface& first = path.interfaces(ends.first);
  const v1::Interface& last = path.interfaces(ends.last);
  fields->mutable_first_interface()->set_id(first.id());
  fields->mutable_last_interface()->set_id(last.id());
  return fmt::format(", from interface {} at {} m to {} at {} m", first.id(),
                     Rounded(first.station_m()), last.id(),
                     Rounded(ends.last == 0 ? path.length_m() : last.station_m()));
}

absl::Status SendZoneEdit(const Invocation& call, const v1::Edit& edit, const char* verb,
                          const std::string& place = "") {
  return SendEdit(call, edit, [&](const v1::EditResult& result) {
    return fmt::format("{} zone {}{}", verb, result.zone_id(), place);
  });
}

absl::Status ZoneAdd(const Invocation& call) {
  v1::Edit edit;
  v1::ZoneFields* fields = edit.mutable_create_zone()->mutable_fields();
  RETURN_IF_ERROR(ReadZoneFields(call, fields));
  if (call.Has("--from") && call.Has("--to") && !HasStations(call))
    return SendZoneEdit(call, edit, "created");
  if (!HasStations(call) && (call.Has("--from") || call.Has("--to") || !call.Has("--path"))) {
    return Invalid(
        "say where it lies, with --from and --to, with --from-station and --to-station, or with "
        "--path for a whole path");
  }
  ASSIGN_OR_RETURN(const v1::GetTrackResponse track, FetchTrack(call.client, call.Session(), {}));
  ASSIGN_OR_RETURN(const v1::Path* path, ChosenPath(call, track));
  ASSIGN_OR_RETURN(const std::string place, PlaceZone(call, *path, 0, path->length_m(), fields));
  return SendZoneEdit(call, edit, "created", place);
}

absl::Status ZoneSet(const Invocation& call) {
  v1::Edit edit;
  const std::uint64_t id = call.Whole("ID");
  edit.mutable_update_zone()->set_id(id);
  v1::ZoneFields* fields = edit.mutable_update_zone()->mutable_fields();
  RETURN_IF_ERROR(ReadZoneFields(call, fields));
  if (!HasStations(call)) {
    if (fields->ByteSizeLong() == 0) return Invalid("nothing to change; --help lists the options");
    return SendZoneEdit(call, edit, "changed");
  }
  ASSIGN_OR_RETURN(const v1::GetTrackResponse track, FetchTrack(call.client, call.Session(), {}));
  const auto zone = std::find_if(track.zones().begin(), track.zones().end(),
                                 [&](const v1::Zone& one) { return one.id() == id; });
  if (zone == track.zones().end()) return Error(reason::kUnknownZone, "zone {} does not exist", id);
  const ZoneEnds ends(track);
  ASSIGN_OR_RETURN(const std::string place,
                   PlaceZone(call, ends.PathOf(*zone), ends.FromM(*zone), ends.ToM(*zone), fields));
  return SendZoneEdit(call, edit, "changed", place);
}

absl::Status ZoneDelete(const Invocation& call) {
  v1::Edit edit;
  edit.mutable_delete_zone()->set_id(call.Whole("ID"));
  return SendZoneEdit(call, edit, "deleted");
}

absl::Status ZoneList(const Invocation& call) {
  v1::Version at;
  ReadVersion(call.Text("--revision"), &at);
  ASSIGN_OR_RETURN(const v1::GetTrackResponse track, FetchTrack(call.client, call.Session(), at));
  const ZoneEnds ends(track);
  std::vector<JsonObject> list;
  std::vector<std::vector<std::string>> rows = {
      {"ID", "KIND", "GRIP", "PATH", "INTERFACES", "STATIONS", "T", "NAME", "LAYER"}};
  const auto span = [](double from, double to) { return Rounded(from) + " to " + Rounded(to); };
  for (const v1::Zone& zone : track.zones()) {
    const std::uint64_t path_id = ends.PathOf(zone).id();
    list.push_back({{"id", zone.id()},
                    {"name", zone.name()},
                    {"kind", std::string(v1::Zone::Kind_Name(zone.kind()))},
                    {"path_id", path_id},
                    {"first_interface_id", zone.first_interface_id()},
                    {"last_interface_id", zone.last_interface_id()},
                    {"from_station_m", ends.FromM(zone)},
                    {"to_station_m", ends.ToM(zone)},
                    {"from_t", zone.from_t()},
                    {"to_t", zone.to_t()},
                    {"grip", zone.grip()},
                    {"layer", zone.layer()}});
    rows.push_back({std::to_string(zone.id()), ZoneKindName(zone.kind()),
                    zone.kind() == v1::Zone::KIND_SURFACE ? Rounded(zone.grip()) : "-",
                    std::to_string(path_id),
                    fmt::format("{} to {}", zone.first_interface_id(), zone.last_interface_id()),
                    span(ends.FromM(zone), ends.ToM(zone)), span(zone.from_t(), zone.to_t()),
                    zone.name(), zone.layer()});
  }
  return PrintLine(call.json ? ListToJson(track.revision(), "zones", list) : Table(rows));
}

absl::Status Weather(const Invocation& call) {
  if (call.Has("GRIP")) {
    v1::Edit edit;
    edit.mutable_set_weather()->set_grip(call.Number("GRIP"));
    return SendEdit(call, edit, [&](const v1::EditResult& /*result*/) {
      return "set the weather's grip to " + Rounded(call.Number("GRIP"));
    });
  }
  ASSIGN_OR_RETURN(const v1::GetTrackResponse track, FetchTrack(call.client, call.Session(), {}));
  const double grip = track.has_weather_grip() ? track.weather_grip() : 1;
  return PrintLine(call.json ? ToJson({}, {{"revision", track.revision()}, {"weather_grip", grip}})
                             : "the weather's grip is " + Rounded(grip));
}

}  // namespace

std::vector<Command> ZoneCommands() {
  const Parameter id{"ID", Takes::kWhole, "", "The zone's id"};
  const std::vector<Parameter> fields = {
      {"--from", Takes::kWhole, "ID", "The interface at which it starts"},
      {"--to", Takes::kWhole, "ID", "The interface at which it ends"},
      {"--from-station", Takes::kNumber, "S", "Where it starts, in place of --from"},
      {"--to-station", Takes::kNumber, "S", "Where it ends, in place of --to"},
      {"--from-t", Takes::kNumber, "T", "Its left side; 0, the left wall, at first"},
      {"--to-t", Takes::kNumber, "T", "Its right side; 1, the right wall, at first"},
      {"--kind", Takes::kText, "KIND",
       "surface (at first), jump, hole, sector, pit_box, no_overtaking or yellow_flag"},
      {"--grip", Takes::kNumber, "G", "A surface's grip, as a share of the road's"},
      {"--name", Takes::kText, "NAME", "What to call it"}};
  return {{"zone add",
           "Give a piece of road its own grip, or mark it as a jump, a hole or a part of the race",
           Writing(fields, {{"--path", Takes::kWhole, "ID",
                             "The path of the stations, if not the main one; alone, all of it"}}),
           ZoneAdd},
          {"zone set", "Change a zone", Writing({id}, fields), ZoneSet},
          {"zone delete", "Delete a zone", Writing({id}), ZoneDelete},
          {"zone list", "List a session's zones", InSession({VersionParameter()}), ZoneList},
          {"weather", "Show or set the factor by which the weather multiplies all grip",
           Writing({{.name = "GRIP",
                     .takes = Takes::kNumber,
                     .help = "1 is dry, and a wet road has about 0.7",
                     .optional = true}}),
           Weather}};
}

}  // namespace trackd
