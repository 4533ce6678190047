#include "proto/codec/change_codec.h"

#include "core/track/model/attributes.h"
#include "proto/codec/model_codec.h"

namespace trackd {

void EncodeInParts(const Change& change, absl::FunctionRef<void(const v1::Change&)> take) {
  const TrackChange& track = change.track;
  v1::Change part;
  size_t bytes = 0;
  const auto cut_if_full = [&] {
    if (bytes < kPartBytes) return;
    take(part);
    part.Clear();
    bytes = 0;
  };
  constexpr size_t kIdBytes = 6;

  if (track.pose) Encode(*track.pose, part.mutable_pose());
  if (track.next_ids) {
    part.mutable_next_ids()->set_path(track.next_ids->path);
    part.mutable_next_ids()->set_interface(track.next_ids->iface);
    if (track.next_ids->zone > 1) part.mutable_next_ids()->set_zone(track.next_ids->zone);
  }
  if (track.weather_grip) part.set_weather_grip(*track.weather_grip);
  if (change.settings) Encode(*change.settings, part.mutable_settings());
  for (const std::string& name : change.deleted_meshes) part.add_deleted_mesh_names(name);
  for (const std::string& name : change.deleted_vehicles) part.add_deleted_vehicle_names(name);
  for (const PathId id : track.deleted_paths) part.add_deleted_path_ids(Number(id));
  for (const InterfaceId id : track.deleted_interfaces) {
    cut_if_full();
    part.add_deleted_interface_ids(Number(id));
    bytes += kIdBytes;
  }
  for (const ZoneId id : track.deleted_zones) part.add_deleted_zone_ids(Number(id));
  for (const auto& [name, vehicle] : change.vehicles) {
    cut_if_full();
    v1::Vehicle* added = part.add_vehicles();
    Encode(name, vehicle, added);
    bytes += added->ByteSizeLong();
  }
  for (const Zone& zone : track.zones) {
    cut_if_full();
    v1::Zone* added = part.add_zones();
    Encode(zone, added);
    bytes += added->ByteSizeLong();
  }
  for (const MeshEntry& mesh : change.meshes) {
    cut_if_full();
    v1::Mesh* added = part.add_meshes();
    Encode(mesh, added);
    bytes += added->ByteSizeLong();
  }
  for (const Path& path : track.paths) {
    cut_if_full();
    v1::Path* added = part.add_paths();
    Encode(path, added);
    bytes += added->ByteSizeLong();
  }
  for (const Link& link : track.links) {
    cut_if_full();
    v1::Change::Link* added = part.add_links();
    Encode(link.iface, added->mutable_interface());
    added->mutable_interface()->set_path_id(Number(link.path));
    added->mutable_interface()->set_revision(link.revision);
    added->set_previous_id(Number(link.previous));
    bytes += added->ByteSizeLong();
  }
  take(part);
}

void DecodePart(const v1::Change& part, Change& change) {
  TrackChange& track = change.track;
  if (part.has_pose()) track.pose = Decode(part.pose());
  if (part.has_next_ids()) {
    const v1::Change::NextIds& ids = part.next_ids();
    track.next_ids = {ids.path(), ids.interface(), std::max<std::uint64_t>(ids.zone(), 1)};
  }
  if (part.has_weather_grip()) track.weather_grip = part.weather_grip();
  for (const v1::Zone& zone : part.zones()) track.zones.push_back(Decode(zone));
  for (const std::uint64_t id : part.deleted_zone_ids()) track.deleted_zones.push_back(ZoneId{id});
  if (part.has_settings()) change.settings = Decode(part.settings());
  for (const v1::Path& path : part.paths()) track.paths.push_back(Decode(path));
  for (const std::uint64_t id : part.deleted_path_ids()) track.deleted_paths.push_back(PathId{id});
  for (const v1::Change::Link& link : part.links()) {
    track.links.push_back({Decode(link.interface()), PathId{link.interface().path_id()},
                           InterfaceId{link.previous_id()}, kNoInterface,
                           link.interface().revision()});
    // One edit may have given a whole track the same attributes, which are then kept once.
    if (track.links.size() > 1)
      ShareAttributes(track.links.end()[-2].iface, track.links.back().iface);
  }
  for (const std::uint64_t id : part.deleted_interface_ids())
    track.deleted_interfaces.push_back(InterfaceId{id});
  for (const v1::Mesh& mesh : part.meshes()) change.meshes.push_back(Decode(mesh));
  for (const std::string& name : part.deleted_mesh_names()) change.deleted_meshes.push_back(name);
  for (const v1::Vehicle& vehicle : part.vehicles())
    change.vehicles[vehicle.name()] = Decode(vehicle);
  for (const std::string& name : part.deleted_vehicle_names())
    change.deleted_vehicles.push_back(name);
}

}  // namespace trackd
