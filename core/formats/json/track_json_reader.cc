#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/base/json_fields.h"
#include "core/formats/json/json_frame.h"
#include "core/formats/json/track_json.h"
#include "core/geometry/checks.h"
#include "core/track/edit/vehicle_patch.h"

namespace trackd {
namespace {

// The second half of the ids is kept for what the session creates afterwards.
constexpr std::uint64_t kMaxId = kIdLimit / 2;

// An allowance for an interface with all its nodes and some attributes.
constexpr size_t kValuesPerInterface = 100;

struct ListedPath {
  Path path;
  std::vector<Interface> interfaces;
};

// Counts paths or interfaces as they are read, and stops the reading at the first too many.
struct ListLimit {
  void Count(JsonFields& fields) {
    if (++count > most) fields.Fail("it is one too many");
  }

  absl::Status status() const {
    if (count <= most) return absl::OkStatus();
    return Error(reason::kLimitExceeded, "it has over {} {}, the most that a track may have", most,
                 what);
  }

  const char* what;
  size_t most;
  size_t count = 0;
};

double RequiredNumber(JsonFields& fields, const char* key) {
  fields.Require(key);
  return fields.Number(key).value_or(0);
}

Vec3 ReadVec3(JsonFields& fields) {
  return {RequiredNumber(fields, "x"), RequiredNumber(fields, "y"), RequiredNumber(fields, "z")};
}

// As the file has them.
void ReadPose(JsonFields& fields, Vec3& position, Quat& rotation) {
  fields.Object("position", [&](JsonFields& p) { position = ReadVec3(p); });
  fields.Object("rotation", [&](JsonFields& q) {
    const Quat read{RequiredNumber(q, "x"), RequiredNumber(q, "y"), RequiredNumber(q, "z"),
                    RequiredNumber(q, "w")};
    if (const absl::Status status = CheckRotation("it", read); !status.ok())
      q.Fail(MessageOf(status));
    rotation = Normalized(read);
  });
}

Settings ReadSettings(JsonFields& fields) {
  Settings settings;
  settings.spacing_m = fields.Number("spacing_m").value_or(settings.spacing_m);
  const std::vector<std::string> layers = fields.Texts("layer_names");
  if (layers.size() > kLayerCount)
    fields.Fail(fmt::format("layer_names has over {} names", kLayerCount));
  std::copy_n(layers.begin(), std::min<size_t>(layers.size(), kLayerCount),
              settings.layer_names.begin());
  settings.cast_layers.bits =
      fields.Whole("cast_layer_mask", LayerMask::All().bits).value_or(settings.cast_layers.bits);
  const auto read_colour = [&](const char* key, Colour& colour) {
    fields.Object(key, [&](JsonFields& c) {
      colour = {RequiredNumber(c, "r"), RequiredNumber(c, "g"), RequiredNumber(c, "b"),
                c.Number("a").value_or(1)};
    });
  };
  read_colour("wall_colour", settings.wall_colour);
  read_colour("node_colour", settings.node_colour);
  settings.gizmo_mask = fields.Whole("gizmo_mask", kAllGizmos).value_or(settings.gizmo_mask);
  fields.Object("placement", [&](JsonFields& p) {
    p.Require("frame");
    settings.placement.frame = LowerCase(p.Text("frame").value_or(""));
    p.Object("origin", [&](JsonFields& origin) { settings.placement.origin = ReadVec3(origin); });
    if (const absl::Status status = CheckPlacement(settings.placement); !status.ok())
      p.Fail(MessageOf(status));
  });
  return settings;
}

Edge ReadEdge(JsonFields& fields) {
  const Edge usual;
  return {.kerb_m = fields.Number("kerb_m").value_or(usual.kerb_m),
          .kerb_grip = fields.Number("kerb_grip").value_or(usual.kerb_grip),
          .runoff_m = fields.Number("runoff_m").value_or(usual.runoff_m),
          .runoff_grip = fields.Number("runoff_grip").value_or(usual.runoff_grip)};
}

Interface ReadInterface(JsonFields& fields) {
  Interface iface{.id = InterfaceId{fields.Whole("id", kMaxId).value_or(0)}};
  fields.Require("position");
  fields.Require("rotation");
  ReadPose(fields, iface.position, iface.rotation);
  iface.width_m = RequiredNumber(fields, "width_m");
  iface.radius_m = fields.Number("radius_m");
  iface.hidden = fields.Flag("hidden").value_or(false);
  Edges edges;
  fields.Object("left_edge", [&](JsonFields& edge) { edges[0] = ReadEdge(edge); });
  fields.Object("right_edge", [&](JsonFields& edge) { edges[1] = ReadEdge(edge); });
  iface.SetEdges(edges);
  fields.Objects("nodes", [&](JsonFields& node) {
    if (iface.nodes.size() == kMaxNodes)
      node.Fail(fmt::format("an interface has at most {} nodes", kMaxNodes));
    node.Require("line");
    iface.nodes.push_back({.line = static_cast<int>(node.Whole("line", kMaxNodes - 1).value_or(0)),
                           .t = RequiredNumber(node, "t"),
                           .max_speed_mps = node.Number("max_speed_mps"),
                           .speed_is_baked = node.Flag("speed_is_baked").value_or(false),
                           .hidden = node.Flag("hidden").value_or(false),
                           .pinned = node.Flag("pinned").value_or(false),
                           .attributes = Attributes(node.TextMap("attributes"))});
  });
  std::sort(iface.nodes.begin(), iface.nodes.end(),
            [](const Node& a, const Node& b) { return a.line < b.line; });
  iface.attributes = Attributes(fields.TextMap("attributes"));
  return iface;
}

ListedPath ReadPath(JsonFields& fields, ListLimit& interfaces) {
  ListedPath listed{{.id = PathId{fields.Whole("id", kMaxId).value_or(0)},
                     .name = fields.Text("name").value_or(""),
                     .closed = fields.Flag("closed").value_or(false),
                     .speed_limit_mps = fields.Number("speed_limit_mps"),
                     .ai_avoid = fields.Flag("ai_avoid").value_or(false),
                     .two_way = fields.Flag("two_way").value_or(false),
                     .from = InterfaceId{fields.Whole("from_interface_id", kMaxId).value_or(0)},
                     .rejoin = InterfaceId{fields.Whole("rejoin_interface_id", kMaxId).value_or(0)},
                     .from_switched = fields.Flag("from_switched").value_or(false),
                     .rejoin_switched = fields.Flag("rejoin_switched").value_or(false)}};
  fields.Objects("interfaces", [&](JsonFields& one) {
    interfaces.Count(one);
    listed.interfaces.push_back(ReadInterface(one));
  });
  return listed;
}

void ReadVehicleTables(JsonFields& fields, PutVehicle& edit) {
  fields.Object("engine_curve", [&](JsonFields& t) {
    edit.engine_curve = Shared(EngineCurve{t.Numbers("speed_mps"), t.Numbers("drive_mps2")});
  });
  fields.Object("tyre_curve", [&](JsonFields& t) {
    edit.tyre_curve = Shared(
        TyreCurve{t.Numbers("speed_mps"), t.Numbers("braking_mps2"), t.Numbers("lateral_mps2")});
  });
  fields.Object("grip_table", [&](JsonFields& t) {
    edit.grip_table = Shared(GripTable{t.Numbers("speed_mps"), t.Numbers("load_mps2"),
                                       t.Numbers("drive_mps2"), t.Numbers("braking_mps2"),
                                       t.Numbers("lateral_mps2"), t.Numbers("exponent")});
  });
}

// A vehicle that has all of its basic numbers is whole, and takes nothing from a preset.
void ReadVehicle(JsonFields& fields, Vehicles& vehicles) {
  fields.Require("name");
  PutVehicle edit{.name = fields.Text("name").value_or("")};
  for (size_t i = 0; i < kVehicleFields.size(); ++i)
    edit.fields.at(i) = fields.Number(kVehicleFields.at(i).name);
  ReadVehicleTables(fields, edit);
  Vehicle base = FindVehicle(edit.name).value_or(*FindVehicle(""));
  if (std::ranges::count(std::span(edit.fields).first(kBasicVehicleFields),
                         std::optional<double>()) == 0) {
    base.engine_curve = {};
    base.tyre_curve = {};
    base.grip_table = {};
    for (size_t i = kBasicVehicleFields; i < kVehicleFields.size(); ++i)
      edit.fields.at(i) = edit.fields.at(i).value_or(Vehicle{}.*kVehicleFields.at(i).value);
  }
  const absl::StatusOr<Vehicle> vehicle = PatchedVehicle(base, edit);
  if (!vehicle.ok()) {
    fields.Fail(MessageOf(vehicle.status()));
  } else if (!vehicles.emplace(edit.name, *vehicle).second) {
    fields.Fail("its name is listed twice");
  }
}

Zone ReadZone(JsonFields& fields) {
  Zone zone{.id = ZoneId{fields.Whole("id", kMaxId).value_or(0)},
            .name = fields.Text("name").value_or("")};
  const std::string kind = fields.Text("kind").value_or(kJsonZoneKinds[0]);
  const size_t index = std::ranges::find(kJsonZoneKinds, LowerCase(kind)) - kJsonZoneKinds.begin();
  if (index == kJsonZoneKinds.size()) {
    fields.Fail(
        fmt::format("kind is {}; it must be surface, jump or hole, or for a race sector, pit_box, "
                    "no_overtaking or yellow_flag",
                    Quote(kind)));
  }
  zone.kind = static_cast<Zone::Kind>(index + 1);
  fields.Require("first_interface_id");
  fields.Require("last_interface_id");
  zone.first = InterfaceId{fields.Whole("first_interface_id", kMaxId).value_or(0)};
  zone.last = InterfaceId{fields.Whole("last_interface_id", kMaxId).value_or(0)};
  zone.from_t = fields.Number("from_t").value_or(zone.from_t);
  zone.to_t = fields.Number("to_t").value_or(zone.to_t);
  zone.grip = fields.Number("grip").value_or(zone.grip);
  zone.layer = fields.Text("layer").value_or("");
  return zone;
}

// As Assemble() does for paths and interfaces, which must be in the track already.
absl::Status AssembleZones(std::vector<Zone> zones, ReplaceTrack& edit) {
  Track& track = edit.track;
  for (const Zone& zone : zones) track.ReserveIds({.zone = Number(zone.id) + 1});
  edit.named_ids.zone = track.next_ids().zone;
  for (size_t i = 0; i < zones.size(); ++i) {
    if (zones[i].id == kNoZone) zones[i].id = track.NewZoneId();
    if (const absl::Status status = track.CheckZoneAndEnds(zones[i]); !status.ok())
      return Error(reason::kBadFile, "zones[{}]: {}", i, MessageOf(status));
  }
  std::ranges::sort(zones, {}, &Zone::id);
  if (const auto twice = std::ranges::adjacent_find(zones, {}, &Zone::id); twice != zones.end()) {
    return Error(reason::kBadFile, "zone {} is listed twice; remove the id from the new one",
                 Number(twice->id));
  }
  track.WriteZones(zones);
  return absl::OkStatus();
}

// Gives ids above all the file's own to whatever has none, and puts the track together.
absl::Status Assemble(std::vector<ListedPath> paths, ReplaceTrack& edit) {
  Track& track = edit.track;
  for (const ListedPath& listed : paths) {
    track.ReserveIds({.path = Number(listed.path.id) + 1});
    for (const Interface& one : listed.interfaces) track.ReserveIds({.iface = Number(one.id) + 1});
  }
  edit.named_ids = track.next_ids();
  for (ListedPath& listed : paths) {
    Path& path = listed.path;
    if (path.id == kNoPath) path.id = track.NewPathId();
    if (!track.paths().empty() && path.id <= track.paths().rbegin()->first) {
      return Error(reason::kBadFile,
                   "path {} comes after path {}; paths must be in rising order of id",
                   Number(path.id), Number(track.paths().rbegin()->first));
    }
    track.PutPath(path);
    InterfaceId previous = kNoInterface;
    for (Interface& iface : listed.interfaces) {
      if (iface.id == kNoInterface) iface.id = track.NewInterfaceId();
      if (track.interfaces().Find(iface.id) != nullptr) {
        return Error(reason::kBadFile,
                     "interface {} is listed twice; remove the id from the new one",
                     Number(iface.id));
      }
      const InterfaceId after = std::exchange(previous, iface.id);
      track.Insert(path.id, after, std::move(iface));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ImportedTrack> ReadTrackJson(std::string_view text, const ImportOptions& options) {
  ImportedTrack imported;
  std::vector<ListedPath> paths;
  std::vector<Zone> zones;
  Pose pose;
  StatedFrame stated;
  const size_t max_values = (options.max_interfaces + kMaxPaths) * kValuesPerInterface;
  ListLimit path_limit{"paths", kMaxPaths};
  ListLimit zone_limit{"zones", kMaxZones};
  ListLimit interface_limit{"interfaces", options.max_interfaces};
  const absl::Status read = JsonFields::Read(text, max_values, [&](JsonFields& top) {
    if (top.Text("format") != kTrackJsonMark &&
        text.find("\"tiledversion\"") != std::string_view::npos) {
      top.Fail("it is a Tiled map in JSON; save it as .tmx");
    } else if (top.Text("format") != kTrackJsonMark) {
      top.Fail(
          fmt::format("it is JSON, but not a track: \"format\" must be \"{}\"", kTrackJsonMark));
    }
    top.Require("version");
    if (const auto version = top.Whole("version", kMaxId); version != kTrackJsonVersion) {
      top.Fail(fmt::format("version is {}; this trackd reads version {}", version.value_or(0),
                           kTrackJsonVersion));
    }
    stated = {top.Text("frame"), top.Text("forward")};
    top.Object("pose", [&](JsonFields& fields) { ReadPose(fields, pose.position, pose.rotation); });
    top.Object("settings",
               [&](JsonFields& fields) { imported.edit.settings = ReadSettings(fields); });
    top.Objects("vehicles",
                [&](JsonFields& fields) { ReadVehicle(fields, imported.edit.vehicles); });
    imported.edit.weather_grip = top.Number("weather_grip");
    top.Objects("zones", [&](JsonFields& fields) {
      zone_limit.Count(fields);
      zones.push_back(ReadZone(fields));
    });
    top.Require("paths");
    top.Objects("paths", [&](JsonFields& fields) {
      path_limit.Count(fields);
      paths.push_back(ReadPath(fields, interface_limit));
    });
  });
  RETURN_IF_ERROR(path_limit.status());
  RETURN_IF_ERROR(interface_limit.status());
  RETURN_IF_ERROR(zone_limit.status());
  RETURN_IF_ERROR(read);
  // A file that has a session's settings has its weather too, and leaves out dry weather.
  std::optional<double>& weather_grip = imported.edit.weather_grip;
  if (!weather_grip && imported.edit.settings) weather_grip = 1;
  imported.edit.track.SetWeatherGrip(weather_grip.value_or(1));
  if (options.closed && !paths.empty()) paths[0].path.closed = *options.closed;
  imported.edit.track.SetPose(pose);
  RETURN_IF_ERROR(Assemble(std::move(paths), imported.edit));
  RETURN_IF_ERROR(AssembleZones(std::move(zones), imported.edit));
  RETURN_IF_ERROR(ConvertJsonTrack(stated, options, imported));
  return imported;
}

}  // namespace trackd
