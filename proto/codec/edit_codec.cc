#include "proto/codec/edit_codec.h"

#include "core/base/errors.h"
#include "proto/codec/masked_fields.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

using google::protobuf::FieldMask;

template <typename Id>
Ref<Id> DecodeRef(const v1::Ref& message) {
  if (message.kind_case() == v1::Ref::kTempId) return message.temp_id();
  return Id{message.id()};
}

InterfaceRef InterfaceOf(const v1::Ref& message) { return DecodeRef<InterfaceId>(message); }
PathRef PathOf(const v1::Ref& message) { return DecodeRef<PathId>(message); }

absl::StatusOr<PathPatch> DecodePatch(const v1::PathFields& f, const FieldMask& mask) {
  const MaskedFields read(f, mask);
  return read.Finish(PathPatch{
      .name = read.Plain("name", f.has_name(), f.name()),
      .closed = read.Plain("closed", f.has_closed(), f.closed()),
      .speed_limit_mps =
          read.Optional("speed_limit_mps", f.has_speed_limit_mps(), f.speed_limit_mps()),
      .ai_avoid = read.Plain("ai_avoid", f.has_ai_avoid(), f.ai_avoid()),
      .two_way = read.Plain("two_way", f.has_two_way(), f.two_way()),
      .from = read.Plain("from_interface", f.has_from_interface(), InterfaceOf(f.from_interface())),
      .rejoin = read.Plain("rejoin_interface", f.has_rejoin_interface(),
                           InterfaceOf(f.rejoin_interface())),
      .from_switched = read.Plain("from_switched", f.has_from_switched(), f.from_switched()),
      .rejoin_switched =
          read.Plain("rejoin_switched", f.has_rejoin_switched(), f.rejoin_switched())});
}

ZonePatch DecodePatch(const v1::ZoneFields& f) {
  return {.name = If(f.has_name(), f.name()),
          .kind = If(f.has_kind(), DecodeZoneKind(f.kind())),
          .first = If(f.has_first_interface(), InterfaceOf(f.first_interface())),
          .last = If(f.has_last_interface(), InterfaceOf(f.last_interface())),
          .from_t = If(f.has_from_t(), f.from_t()),
          .to_t = If(f.has_to_t(), f.to_t()),
          .grip = If(f.has_grip(), f.grip())};
}

absl::StatusOr<InterfacePatch> DecodePatch(const v1::InterfaceFields& f, const FieldMask& mask) {
  MaskedFields read(f, mask);
  return read.Finish(
      InterfacePatch{.position = read.Required("position", f.has_position(), Decode(f.position())),
                     .rotation = read.Required("rotation", f.has_rotation(), Decode(f.rotation())),
                     .width_m = read.Required("width_m", f.has_width_m(), f.width_m()),
                     .radius_m = read.Optional("radius_m", f.has_radius_m(), f.radius_m()),
                     .hidden = read.Plain("hidden", f.has_hidden(), f.hidden()),
                     .attributes = read.Attributes(f.attributes()),
                     .edges = {read.EdgeOf("left_edge", f.has_left_edge(), f.left_edge()),
                               read.EdgeOf("right_edge", f.has_right_edge(), f.right_edge())}});
}

absl::StatusOr<NodePatch> DecodePatch(const v1::NodeFields& f, const FieldMask& mask) {
  MaskedFields read(f, mask);
  return read.Finish(NodePatch{
      .t = read.Required("t", f.has_t(), f.t()),
      .max_speed_mps = read.Optional("max_speed_mps", f.has_max_speed_mps(), f.max_speed_mps()),
      .hidden = read.Plain("hidden", f.has_hidden(), f.hidden()),
      .pinned = read.Plain("pinned", f.has_pinned(), f.pinned()),
      .attributes = read.Attributes(f.attributes())});
}

absl::StatusOr<Grounding> DecodeGrounding(const v1::Grounding& message) {
  ASSIGN_OR_RETURN(SnapRequest request, Decode(message.options()));
  return Grounding{!message.skip(), message.walls(), std::move(request)};
}

absl::StatusOr<Edit> DecodeKind(const v1::CreatePath& m) {
  ASSIGN_OR_RETURN(PathPatch fields, DecodePatch(m.fields(), {}));
  return CreatePath{m.temp_id(), std::move(fields)};
}

absl::StatusOr<Edit> DecodeKind(const v1::UpdatePath& m) {
  ASSIGN_OR_RETURN(PathPatch fields, DecodePatch(m.fields(), m.mask()));
  return UpdatePath{PathOf(m.path()), std::move(fields)};
}

absl::StatusOr<Edit> DecodeKind(const v1::DeletePath& m) {
  if (PathOf(m.path()) == PathRef(kNoPath))
    return Invalid("path is missing; give the id of the one to delete");
  return DeletePath{PathOf(m.path())};
}

absl::StatusOr<Edit> DecodeKind(const v1::CreateBranch& m) {
  CreateBranch edit{.temp_id = m.temp_id(), .left = m.left()};
  ASSIGN_OR_RETURN(edit.fields, DecodePatch(m.fields(), {}));
  ASSIGN_OR_RETURN(edit.grounding, DecodeGrounding(m.snap()));
  return edit;
}

absl::StatusOr<Edit> DecodeKind(const v1::CreateInterface& m) {
  CreateInterface edit{.temp_id = m.temp_id(),
                       .place = CreateInterface::AtEndOf{PathOf(m.at_end_of_path())},
                       .spacing_m = If(m.has_spacing_m(), m.spacing_m())};
  if (m.has_after_interface())
    edit.place = CreateInterface::After{InterfaceOf(m.after_interface())};
  if (m.has_before_interface())
    edit.place = CreateInterface::Before{InterfaceOf(m.before_interface())};
  if (m.has_into_path()) edit.place = CreateInterface::Into{PathOf(m.into_path())};
  ASSIGN_OR_RETURN(edit.fields, DecodePatch(m.fields(), m.mask()));
  ASSIGN_OR_RETURN(edit.grounding, DecodeGrounding(m.snap()));
  return edit;
}

absl::StatusOr<Edit> DecodeKind(const v1::UpdateInterface& m) {
  UpdateInterface edit{InterfaceOf(m.interface())};
  ASSIGN_OR_RETURN(edit.fields, DecodePatch(m.fields(), m.mask()));
  ASSIGN_OR_RETURN(edit.grounding, DecodeGrounding(m.snap()));
  return edit;
}

absl::StatusOr<Edit> DecodeKind(const v1::SnapInterfaces& m) {
  SnapInterfaces edit{.range = Decode(m.range())};
  for (const v1::Ref& ref : m.interfaces()) edit.interfaces.push_back(InterfaceOf(ref));
  ASSIGN_OR_RETURN(edit.grounding, DecodeGrounding(m.snap()));
  return edit;
}

absl::StatusOr<Edit> DecodeKind(const v1::AlignInterfaces& m) {
  AlignInterfaces edit{.range = Decode(m.range())};
  for (const v1::Ref& ref : m.interfaces()) edit.interfaces.push_back(InterfaceOf(ref));
  return edit;
}

absl::StatusOr<Edit> DecodeKind(const v1::AddNode& m) {
  ASSIGN_OR_RETURN(NodePatch fields, DecodePatch(m.fields(), m.mask()));
  return AddNode{InterfaceOf(m.interface()), std::move(fields)};
}

absl::StatusOr<Edit> DecodeKind(const v1::UpdateNode& m) {
  ASSIGN_OR_RETURN(NodePatch fields, DecodePatch(m.fields(), m.mask()));
  return UpdateNode{InterfaceOf(m.interface()), DecodeSmall(m.line()), std::move(fields)};
}

absl::StatusOr<Edit> DecodeKind(const v1::UpdateSettings& m) {
  return UpdateSettings{
      .spacing_m = If(m.has_spacing_m(), m.spacing_m()),
      .cast_layers = If(m.has_cast_layer_mask(), LayerMask{m.cast_layer_mask()}),
      .wall_colour = If(m.has_wall_colour(), Decode(m.wall_colour())),
      .node_colour = If(m.has_node_colour(), Decode(m.node_colour())),
      .gizmo_mask = If(m.has_gizmo_mask(), m.gizmo_mask()),
      .placement_frame = If(m.has_placement_frame(), m.placement_frame()),
      .placement_origin = If(m.has_placement_origin(), Decode(m.placement_origin()))};
}

absl::StatusOr<Edit> DecodeKind(const v1::PutVehicle& m) {
  PutVehicle edit{m.name(), m.base()};
  for (size_t i = 0; i < kVehicleFields.size(); ++i) {
    const auto* field = v1::PutVehicle::descriptor()->FindFieldByName(kVehicleFields[i].name);
    edit.fields[i] = If(v1::PutVehicle::GetReflection()->HasField(m, field),
                        v1::PutVehicle::GetReflection()->GetDouble(m, field));
  }
  edit.engine_curve = If(m.has_engine_curve(), Decode(m.engine_curve()));
  edit.tyre_curve = If(m.has_tyre_curve(), Decode(m.tyre_curve()));
  edit.grip_table = If(m.has_grip_table(), Decode(m.grip_table()));
  return edit;
}

absl::StatusOr<Edit> DecodeKind(const v1::TransformInterfaces& m) {
  return TransformInterfaces{Decode(m.range()),
                             Decode(m.translation()),
                             m.has_rotation() ? Decode(m.rotation()) : Quat{},
                             m.has_scale() ? m.scale() : 1,
                             If(m.has_pivot(), Decode(m.pivot())),
                             m.keep_widths()};
}

absl::StatusOr<Edit> DecodeKind(const v1::MoveStartLine& m) {
  if (m.has_interface()) return MoveStartLine{InterfaceOf(m.interface())};
  if (m.has_station_m()) return MoveStartLine{m.station_m()};
  return Invalid("the start line has no place; give an interface or station_m");
}

absl::StatusOr<Edit> DecodeKind(const v1::UpdateInterfaces& m) {
  ASSIGN_OR_RETURN(InterfacePatch fields, DecodePatch(m.fields(), m.mask()));
  return UpdateInterfaces{Decode(m.range()), std::move(fields)};
}

absl::StatusOr<Edit> DecodeKind(const v1::UpdateNodes& m) {
  ASSIGN_OR_RETURN(NodePatch fields, DecodePatch(m.fields(), m.mask()));
  return UpdateNodes{Decode(m.range()), DecodeSmall(m.line()), std::move(fields)};
}

absl::StatusOr<Edit> DecodeKind(const v1::UpdateMesh& m) {
  UpdateMesh edit{.name = m.name()};
  for (const v1::LayerRule& rule : m.layers()) edit.rules.push_back(Decode(rule));
  return edit;
}

absl::StatusOr<Edit> DecodeEdit(const v1::Edit& m) {
  switch (m.kind_case()) {
    case v1::Edit::kCreatePath:
      return DecodeKind(m.create_path());
    case v1::Edit::kUpdatePath:
      return DecodeKind(m.update_path());
    case v1::Edit::kDeletePath:
      return DecodeKind(m.delete_path());
    case v1::Edit::kCreateBranch:
      return DecodeKind(m.create_branch());
    case v1::Edit::kRejoinPath:
      return RejoinPath{PathOf(m.rejoin_path().path())};
    case v1::Edit::kCreateInterface:
      return DecodeKind(m.create_interface());
    case v1::Edit::kUpdateInterface:
      return DecodeKind(m.update_interface());
    case v1::Edit::kDeleteInterface:
      return DeleteInterface{InterfaceOf(m.delete_interface().interface())};
    case v1::Edit::kSnapInterfaces:
      return DecodeKind(m.snap_interfaces());
    case v1::Edit::kAlignInterfaces:
      return DecodeKind(m.align_interfaces());
    case v1::Edit::kAddNode:
      return DecodeKind(m.add_node());
    case v1::Edit::kUpdateNode:
      return DecodeKind(m.update_node());
    case v1::Edit::kDeleteNode:
      return DeleteNode{InterfaceOf(m.delete_node().interface()),
                        DecodeSmall(m.delete_node().line())};
    case v1::Edit::kUpdateSettings:
      return DecodeKind(m.update_settings());
    case v1::Edit::kSetTrackPose:
      return SetTrackPose{Decode(m.set_track_pose().pose())};
    case v1::Edit::kUpdateMesh:
      return DecodeKind(m.update_mesh());
    case v1::Edit::kDeleteMesh:
      return DeleteMesh{m.delete_mesh().name()};
    case v1::Edit::kPutVehicle:
      return DecodeKind(m.put_vehicle());
    case v1::Edit::kDeleteVehicle:
      return DeleteVehicle{m.delete_vehicle().name()};
    case v1::Edit::kCreateZone:
      return CreateZone{DecodePatch(m.create_zone().fields())};
    case v1::Edit::kUpdateZone:
      return UpdateZone{ZoneId{m.update_zone().id()}, DecodePatch(m.update_zone().fields())};
    case v1::Edit::kDeleteZone:
      return DeleteZone{ZoneId{m.delete_zone().id()}};
    case v1::Edit::kSetWeather:
      return SetWeather{m.set_weather().grip()};
    case v1::Edit::kTransformInterfaces:
      return DecodeKind(m.transform_interfaces());
    case v1::Edit::kReversePaths:
      return ReversePaths{If(m.reverse_paths().has_path(), PathOf(m.reverse_paths().path()))};
    case v1::Edit::kMoveStartLine:
      return DecodeKind(m.move_start_line());
    case v1::Edit::kResampleInterfaces:
      return ResampleInterfaces{trackd::Decode(m.resample_interfaces().range()),
                                m.resample_interfaces().spacing_m(),
                                m.resample_interfaces().straight()};
    case v1::Edit::kSimplifyInterfaces:
      return SimplifyInterfaces{trackd::Decode(m.simplify_interfaces().range()),
                                m.simplify_interfaces().tolerance_m()};
    case v1::Edit::kSmoothInterfaces:
      return SmoothInterfaces{trackd::Decode(m.smooth_interfaces().range()),
                              m.smooth_interfaces().length_m()};
    case v1::Edit::kUpdateInterfaces:
      return DecodeKind(m.update_interfaces());
    case v1::Edit::kUpdateNodes:
      return DecodeKind(m.update_nodes());
    case v1::Edit::KIND_NOT_SET:
      break;
  }
  return Invalid("the edit is empty, or of a kind that this server is too old to know");
}

}  // namespace

absl::StatusOr<EditBatch> Decode(const google::protobuf::RepeatedPtrField<v1::Edit>& edits) {
  EditBatch batch;
  batch.reserve(edits.size());
  for (const v1::Edit& message : edits) {
    absl::StatusOr<Edit> edit = DecodeEdit(message);
    if (!edit.ok()) return Within(fmt::format("edits[{}]", batch.size()), edit.status());
    batch.push_back(*std::move(edit));
  }
  return batch;
}

absl::StatusOr<Expectations> DecodeExpectations(
    const google::protobuf::RepeatedPtrField<v1::Edit>& edits) {
  Expectations expected;
  for (int i = 0; i < edits.size(); ++i) {
    const v1::Edit& m = edits[i];
    if (!m.has_expected_revision()) continue;
    // All but the edit's own kind read as zero.
    const std::uint64_t id = std::max(
        {m.create_interface().after_interface().id(), m.create_interface().before_interface().id(),
         m.update_interface().interface().id(), m.delete_interface().interface().id(),
         m.add_node().interface().id(), m.update_node().interface().id(),
         m.delete_node().interface().id()});
    if (id == 0)
      return Invalid(
          "edits[{}]: expected_revision is set, but the edit names no interface by id; use the "
          "request's own",
          i);
    expected.interfaces.emplace_back(InterfaceId{id}, m.expected_revision());
  }
  return expected;
}

Range Decode(const v1::Range& message) {
  return {If(message.has_path(), PathOf(message.path())),
          If(message.has_first(), InterfaceOf(message.first())),
          If(message.has_last(), InterfaceOf(message.last()))};
}

absl::StatusOr<SnapRequest> Decode(const v1::SnapOptions& message) {
  if (!v1::SnapMode_IsValid(message.mode())) {
    return Invalid("mode is {}; it must be NEAREST or TOP", static_cast<int>(message.mode()));
  }
  return SnapRequest{
      .layers = {message.layers().begin(), message.layers().end()},
      .mode = message.mode() == v1::SNAP_MODE_TOP ? SnapMode::kTop : SnapMode::kNearest,
      .max_distance_m = If(message.has_max_distance_m(), message.max_distance_m())};
}

void Encode(const std::vector<EditResult>& results,
            google::protobuf::RepeatedPtrField<v1::EditResult>* messages) {
  size_t room_for_ids = 10'000;
  for (const EditResult& result : results) {
    v1::EditResult* message = messages->Add();
    message->set_path_id(Number(result.path));
    message->set_interface_id(Number(result.iface));
    message->set_line(result.line);
    message->set_zone_id(Number(result.zone));
    message->set_interface_count(result.interface_count);
    message->set_snapped_count(result.snapped);
    message->set_missed_count(result.missed.size());
    for (size_t i = 0; i < result.missed.size() && room_for_ids > 0; ++i, --room_for_ids) {
      message->add_missed_interface_ids(Number(result.missed[i]));
    }
  }
}

}  // namespace trackd
