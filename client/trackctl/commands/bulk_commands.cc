// Commands that change many interfaces in one commit.
#include <numbers>

#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "client/trackctl/station_range.h"
#include "client/trackctl/surface_text.h"
#include "core/base/errors.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

absl::Status Send(const Invocation& call, const v1::Edit& edit, const char* done) {
  return SendEdit(call, edit, [&](const v1::EditResult& result) {
    return fmt::format("{} {}", done, Count(result.interface_count(), "interface"));
  });
}

absl::Status Transform(const Invocation& call) {
  v1::Edit edit;
  v1::TransformInterfaces* transform = edit.mutable_transform_interfaces();
  if (call.Has("--move")) ReadVec3(call.Text("--move"), transform->mutable_translation());
  if (call.Has("--scale")) transform->set_scale(call.Number("--scale"));
  v1::Quat rotation;
  ASSIGN_OR_RETURN(const bool rotates, ReadRotation(call, &rotation));
  if (rotates && call.Has("--turn-deg"))
    return Invalid("give one of --turn-deg, --rotation and --look");
  if (rotates) *transform->mutable_rotation() = rotation;
  if (call.Has("--turn-deg"))
    Encode(AboutAxis(kUp, call.Number("--turn-deg") * std::numbers::pi / 180),
           transform->mutable_rotation());
  if (!transform->has_translation() && !transform->has_scale() && !transform->has_rotation())
    return Invalid("nothing to do; give --move, --turn-deg, --rotation or --scale");
  if (call.Has("--pivot")) ReadVec3(call.Text("--pivot"), transform->mutable_pivot());
  transform->set_keep_widths(call.Has("--keep-widths"));
  RETURN_IF_ERROR(ReadStationRange(call, transform->mutable_range()));
  return Send(call, edit, "transformed");
}

absl::Status Reverse(const Invocation& call) {
  v1::Edit edit;
  v1::ReversePaths* reverse = edit.mutable_reverse_paths();
  if (call.Has("--path")) reverse->mutable_path()->set_id(call.Whole("--path"));
  return Send(call, edit, "reversed");
}

absl::Status Start(const Invocation& call) {
  if (call.Has("--interface") == call.Has("--station"))
    return Invalid("give one of --interface and --station");
  v1::Edit edit;
  v1::MoveStartLine* move = edit.mutable_move_start_line();
  if (call.Has("--interface")) move->mutable_interface()->set_id(call.Whole("--interface"));
  if (call.Has("--station")) move->set_station_m(call.Number("--station"));
  return SendEdit(call, edit, [](const v1::EditResult& result) {
    return fmt::format("path {} starts at interface {}", result.path_id(), result.interface_id());
  });
}

absl::Status Resample(const Invocation& call) {
  v1::Edit edit;
  v1::ResampleInterfaces* resample = edit.mutable_resample_interfaces();
  RETURN_IF_ERROR(ReadStationRange(call, resample->mutable_range()));
  resample->set_spacing_m(call.Number("SPACING"));
  resample->set_straight(call.Has("--straight"));
  return Send(call, edit, "resampled to");
}

absl::Status Simplify(const Invocation& call) {
  v1::Edit edit;
  RETURN_IF_ERROR(ReadStationRange(call, edit.mutable_simplify_interfaces()->mutable_range()));
  edit.mutable_simplify_interfaces()->set_tolerance_m(call.Number("TOLERANCE"));
  return Send(call, edit, "simplified to");
}

absl::Status Smooth(const Invocation& call) {
  v1::Edit edit;
  RETURN_IF_ERROR(ReadStationRange(call, edit.mutable_smooth_interfaces()->mutable_range()));
  edit.mutable_smooth_interfaces()->set_length_m(call.Number("LENGTH"));
  return Send(call, edit, "smoothed");
}

absl::Status TrackSet(const Invocation& call) {
  v1::Edit edit;
  v1::UpdateInterfaces* update = edit.mutable_update_interfaces();
  RETURN_IF_ERROR(ReadStationRange(call, update->mutable_range()));
  ReadShape(call, update->mutable_fields(), update->mutable_mask());
  RETURN_IF_ERROR(ReadEdges(call, update->mutable_fields(), update->mutable_mask()));
  RETURN_IF_ERROR(CheckAnyChange(update->mask()));
  return Send(call, edit, "changed");
}

absl::Status SetNodes(const Invocation& call) {
  v1::Edit edit;
  v1::UpdateNodes* update = edit.mutable_update_nodes();
  RETURN_IF_ERROR(ReadStationRange(call, update->mutable_range()));
  update->set_line(call.Whole("--line"));
  ReadNode(call, update->mutable_fields(), update->mutable_mask());
  RETURN_IF_ERROR(CheckAnyChange(update->mask()));
  return Send(call, edit, "changed the node of");
}

}  // namespace

std::vector<Command> BulkCommands() {
  const auto in_range = [](const std::vector<Parameter>& parameters) {
    return Writing(parameters, StationRangeParameters());
  };
  return {
      {"track transform", "Scale, rotate and move interfaces",
       in_range(Concat(
           {{{"--move", Takes::kTriple, "X,Y,Z", "How far"},
             {"--turn-deg", Takes::kNumber, "DEGREES", "To the right, about the vertical"}},
            RotationParameters(),
            {{"--scale", Takes::kNumber, "K", "Of positions, widths and radii"},
             {"--keep-widths", Takes::kNothing, "", "Do not scale the widths"},
             {"--pivot", Takes::kTriple, "X,Y,Z", "What stays put; their middle by default"}}})),
       Transform},
      {"track reverse", "Turn the driving direction round",
       Writing({{"--path", Takes::kWhole, "ID", "Of this path only"}}), Reverse},
      {"track start", "Move the start line of a closed path",
       Writing({{"--interface", Takes::kWhole, "ID", "To this interface"},
                {"--station", Takes::kNumber, "S", "To this station of the main path"}}),
       Start},
      {"track resample", "Replace interfaces with evenly spaced ones",
       in_range({{"SPACING", Takes::kNumber, "", "How far apart, in metres"},
                 {"--straight", Takes::kNothing, "",
                  "Follow the straight walls, not a curve through them"}}),
       Resample},
      {"track simplify", "Delete the interfaces that the road can do without",
       in_range({{"TOLERANCE", Takes::kNumber, "", "How far walls and nodes may move, in metres"}}),
       Simplify},
      {"track smooth", "Take out wiggles",
       in_range({{"LENGTH", Takes::kNumber, "", "Those that are shorter than this, in metres"}}),
       Smooth},
      {"track set", "Set widths, kerbs, run-off, radii or attributes, or hide or show",
       in_range(Concat({ShapeParameters(), EdgeParameters()})), TrackSet},
      {"track nodes", "Set one line's speeds, t or attributes, or hide or show it",
       in_range(Concat({{LineParameter()}, NodeParameters()})), SetNodes}};
}

}  // namespace trackd
