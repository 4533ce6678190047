#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

using AttributeMessage = google::protobuf::Map<std::string, std::string>;

void EncodeAttributes(const Attributes& attributes, AttributeMessage* message) {
  for (const auto& [key, value] : attributes.map()) (*message)[key] = value;
}

Attributes DecodeAttributes(const AttributeMessage& message) {
  Attributes::Map map;
  for (const auto& entry : message) map[entry.first] = entry.second;
  return Attributes(std::move(map));
}

void EncodeEdge(const Edge& value, v1::Edge* message) {
  message->set_kerb_m(value.kerb_m);
  message->set_kerb_grip(value.kerb_grip);
  message->set_runoff_m(value.runoff_m);
  message->set_runoff_grip(value.runoff_grip);
}

Edge DecodeEdge(bool present, const v1::Edge& message) {
  if (!present) return {};
  return {message.kerb_m(), message.kerb_grip(), message.runoff_m(), message.runoff_grip()};
}

}  // namespace

void Encode(absl::Time value, google::protobuf::Timestamp* message) {
  const timespec parts = absl::ToTimespec(absl::FromUnixMicros(absl::ToUnixMicros(value)));
  message->set_seconds(parts.tv_sec);
  message->set_nanos(static_cast<std::int32_t>(parts.tv_nsec));
}

void Encode(const Vec3& value, v1::Vec3* message) {
  message->set_x(value.x);
  message->set_y(value.y);
  message->set_z(value.z);
}

void Encode(const Quat& value, v1::Quat* message) {
  message->set_x(value.x);
  message->set_y(value.y);
  message->set_z(value.z);
  message->set_w(value.w);
}

void Encode(const Pose& value, v1::Pose* message) {
  Encode(value.position, message->mutable_position());
  Encode(value.rotation, message->mutable_rotation());
}

void Encode(const Box& value, v1::Box* message) {
  Encode(value.low, message->mutable_min());
  Encode(value.high, message->mutable_max());
}

void Encode(const Colour& value, v1::Colour* message) {
  message->set_r(value.r);
  message->set_g(value.g);
  message->set_b(value.b);
  message->set_a(value.a);
}

void Encode(const Node& value, v1::Node* message) {
  message->set_line(value.line);
  message->set_t(value.t);
  if (value.max_speed_mps) message->set_max_speed_mps(*value.max_speed_mps);
  message->set_speed_is_baked(value.speed_is_baked);
  message->set_pinned(value.pinned);
  message->set_hidden(value.hidden);
  EncodeAttributes(value.attributes, message->mutable_attributes());
}

void Encode(const Interface& value, v1::Interface* message) {
  message->set_id(Number(value.id));
  Encode(value.position, message->mutable_position());
  Encode(value.rotation, message->mutable_rotation());
  message->set_width_m(value.width_m);
  if (value.radius_m) message->set_radius_m(*value.radius_m);
  for (const Node& node : value.nodes) Encode(node, message->add_nodes());
  message->set_hidden(value.hidden);
  EncodeAttributes(value.attributes, message->mutable_attributes());
  if (!value.stored_edges) return;
  if (value.edges()[0] != Edge{}) EncodeEdge(value.edges()[0], message->mutable_left_edge());
  if (value.edges()[1] != Edge{}) EncodeEdge(value.edges()[1], message->mutable_right_edge());
}

void Encode(const Zone& value, v1::Zone* message) {
  message->set_id(Number(value.id));
  message->set_name(value.name);
  message->set_kind(static_cast<v1::Zone::Kind>(value.kind));
  message->set_first_interface_id(Number(value.first));
  message->set_last_interface_id(Number(value.last));
  message->set_from_t(value.from_t);
  message->set_to_t(value.to_t);
  message->set_grip(value.grip);
  message->set_layer(value.layer);
}

void Encode(const Path& value, v1::Path* message) {
  message->set_id(Number(value.id));
  message->set_name(value.name);
  message->set_closed(value.closed);
  if (value.speed_limit_mps) message->set_speed_limit_mps(*value.speed_limit_mps);
  message->set_ai_avoid(value.ai_avoid);
  message->set_two_way(value.two_way);
  message->set_from_switched(value.from_switched);
  message->set_rejoin_switched(value.rejoin_switched);
  message->set_from_interface_id(Number(value.from));
  message->set_rejoin_interface_id(Number(value.rejoin));
}

void Encode(const Settings& value, v1::Settings* message) {
  message->set_spacing_m(value.spacing_m);
  int used = kLayerCount;
  while (used > 0 && value.layer_names[used - 1].empty()) --used;
  for (int layer = 0; layer < used; ++layer) message->add_layer_names(value.layer_names[layer]);
  message->set_cast_layer_mask(value.cast_layers.bits);
  Encode(value.wall_colour, message->mutable_wall_colour());
  Encode(value.node_colour, message->mutable_node_colour());
  message->set_gizmo_mask(value.gizmo_mask);
  message->mutable_placement()->set_chosen(value.placement.is_chosen);
  message->mutable_placement()->set_frame(value.placement.frame);
  Encode(value.placement.origin, message->mutable_placement()->mutable_origin());
}

void Encode(const MeshEntry& value, v1::Mesh* message) {
  message->set_name(value.name);
  message->set_content_hash(value.content_hash);
  for (const LayerRule& rule : value.rules) {
    v1::LayerRule* added = message->add_layers();
    added->set_layer(rule.layer);
    added->set_glob(rule.glob);
  }
  message->set_frame(value.frame);
  message->set_object_count(value.object_count);
  message->set_triangle_count(value.triangle_count);
  Encode(value.bounds, message->mutable_bounds());
  if (value.scale != 1) message->set_scale(value.scale);
}

void EncodeInWorld(const Layout& layout, Slot slot, const Pose& pose, v1::Interface* message) {
  const Section& section = layout.sections()[slot];
  const Interface iface = InWorld(*section.iface, pose);
  Encode(iface, message);
  message->set_revision(layout.RevisionOf(slot));
  message->set_path_id(Number(layout.paths()[section.path].path->id));
  for (v1::Node& node : *message->mutable_nodes())
    Encode(iface.PointAt(node.t()), node.mutable_position());
  Encode(iface.right(), message->mutable_right());
  Encode(iface.up(), message->mutable_up());
  Encode(iface.look(), message->mutable_look());
  Encode(iface.PointAt(0), message->mutable_left_wall());
  Encode(iface.PointAt(1), message->mutable_right_wall());
  message->set_track_distance_m(layout.TrackDistanceM(slot));
  message->set_station_m(section.station_m);
  message->set_effective_radius_m(layout.RadiusM(slot));
}

Vec3 Decode(const v1::Vec3& message) { return {message.x(), message.y(), message.z()}; }

Quat Decode(const v1::Quat& message) {
  return {message.x(), message.y(), message.z(), message.w()};
}

Pose Decode(const v1::Pose& message) {
  return {Decode(message.position()), message.has_rotation() ? Decode(message.rotation()) : Quat{}};
}

Colour Decode(const v1::Colour& message) {
  return {message.r(), message.g(), message.b(), message.a()};
}

Interface Decode(const v1::Interface& message) {
  Interface value{.id = InterfaceId{message.id()},
                  .position = Decode(message.position()),
                  .rotation = Decode(message.rotation()),
                  .width_m = message.width_m(),
                  .radius_m = If(message.has_radius_m(), message.radius_m()),
                  .hidden = message.hidden(),
                  .attributes = DecodeAttributes(message.attributes())};
  for (const v1::Node& node : message.nodes()) {
    value.nodes.push_back({.line = DecodeSmall(node.line()),
                           .t = node.t(),
                           .max_speed_mps = If(node.has_max_speed_mps(), node.max_speed_mps()),
                           .speed_is_baked = node.speed_is_baked(),
                           .hidden = node.hidden(),
                           .pinned = node.pinned(),
                           .attributes = DecodeAttributes(node.attributes())});
  }
  if (message.has_left_edge() || message.has_right_edge()) {
    value.SetEdges({DecodeEdge(message.has_left_edge(), message.left_edge()),
                    DecodeEdge(message.has_right_edge(), message.right_edge())});
  }
  return value;
}

// One that is unknown stays so.
Zone::Kind DecodeZoneKind(int kind) {
  if (kind == v1::Zone::KIND_UNSPECIFIED) return Zone::Kind::kSurface;
  return static_cast<Zone::Kind>(v1::Zone::Kind_IsValid(kind) ? kind : 0);
}

Zone Decode(const v1::Zone& message) {
  return {.id = ZoneId{message.id()},
          .name = message.name(),
          .kind = DecodeZoneKind(message.kind()),
          .first = InterfaceId{message.first_interface_id()},
          .last = InterfaceId{message.last_interface_id()},
          .from_t = message.from_t(),
          .to_t = message.to_t(),
          .grip = message.grip(),
          .layer = message.layer()};
}

Path Decode(const v1::Path& message) {
  return {.id = PathId{message.id()},
          .name = message.name(),
          .closed = message.closed(),
          .speed_limit_mps = If(message.has_speed_limit_mps(), message.speed_limit_mps()),
          .ai_avoid = message.ai_avoid(),
          .two_way = message.two_way(),
          .from = InterfaceId{message.from_interface_id()},
          .rejoin = InterfaceId{message.rejoin_interface_id()},
          .from_switched = message.from_switched(),
          .rejoin_switched = message.rejoin_switched()};
}

Settings Decode(const v1::Settings& message) {
  Settings value{.spacing_m = message.spacing_m(),
                 .cast_layers = {message.cast_layer_mask()},
                 .wall_colour = Decode(message.wall_colour()),
                 .node_colour = Decode(message.node_colour()),
                 .gizmo_mask = message.gizmo_mask(),
                 .placement = {std::string(kSeparateFrames)}};
  if (message.has_placement()) {
    const v1::Placement& placement = message.placement();
    value.placement = {placement.frame(), Decode(placement.origin()), placement.chosen()};
  }
  std::copy_n(message.layer_names().begin(), std::min(message.layer_names_size(), kLayerCount),
              value.layer_names.begin());
  return value;
}

LayerRule Decode(const v1::LayerRule& message) { return {message.layer(), message.glob()}; }

MeshEntry Decode(const v1::Mesh& message) {
  MeshEntry value{.name = message.name(),
                  .content_hash = message.content_hash(),
                  .frame = message.frame(),
                  .object_count = message.object_count(),
                  .triangle_count = message.triangle_count(),
                  .bounds = {Decode(message.bounds().min()), Decode(message.bounds().max())},
                  .scale = message.has_scale() ? message.scale() : 1};
  for (const v1::LayerRule& rule : message.layers()) value.rules.push_back(Decode(rule));
  return value;
}

}  // namespace trackd
