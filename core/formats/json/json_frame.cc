#include "core/formats/json/json_frame.h"

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/formats/base/file_frame.h"
#include "core/formats/base/reading.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

template <typename Visitor>
void ForEachLink(const Track& track, const Visitor& visit) {
  for (const auto& [id, chain] : track.paths()) track.ForEachIn(chain, visit);
}

absl::StatusOr<Vec3> LevelAxisNamed(std::string_view name, const Frame& frame) {
  std::vector<std::string> names;
  for (const Vec3& wire : {kRight, -kRight, kLook, -kLook}) {
    const Vec3 axis = frame.AxesFromWire(wire);
    if (names.emplace_back(NameOfAxis(axis)) == LowerCase(name)) return axis;
  }
  return BadFile("forward is {}; in frame {} it must be one of {}", Quote(name), frame.name,
                 absl::StrJoin(names, ", "));
}

// Whether the file's rotations turn `axis` along the road more nearly than `usual`.
bool LeadsAlongRoad(const Track& file, const Vec3& axis, const Vec3& usual) {
  double lead = 0;
  ForEachLink(file, [&](const Link& link) {
    const Interface* next = file.After(link);
    if (next == nullptr) return;
    const Vec3 step = next->position - link.iface.position;
    lead += Dot(Rotate(link.iface.rotation, axis - usual), DirectionOr(step, {}));
  });
  return lead > 0;
}

// Takes the wire coordinates of a session placed as `from` to those of one placed as `to`.
absl::StatusOr<Frame> FrameBetween(const Placement& from, const Placement& to) {
  ASSIGN_OR_RETURN(const Frame there, FindFrame("unity", "", from));
  ASSIGN_OR_RETURN(Frame here, FindFrame("unity", "", to));
  const auto turned = [&](const Vec3& axis) { return here.AxesToWire(there.AxesFromWire(axis)); };
  return Frame{.name = here.name,
               .x = turned(kRight),
               .y = kUp,
               .z = turned(kLook),
               .origin = -here.ToWire(there.FromWire(Vec3{}))};
}

// For a file that has a session's own coordinates, at most under other names for the axes.
absl::Status PlaceAsExported(const ImportOptions& options, Frame& frame, ImportedTrack& imported) {
  if (!imported.edit.settings) return absl::OkStatus();
  const Placement& own = imported.edit.settings->placement;
  if (!options.has_meshes) {
    // A file that has none leaves the session's own, unless another file decided that.
    const bool stays = options.placement.is_chosen || !options.placement.has_frame();
    if (own.has_frame() || !stays) imported.placement = own;
  } else if (frame.name == "unity" && own.has_frame() && options.placement.has_frame() &&
             !PlaceAlike(own, options.placement)) {
    ASSIGN_OR_RETURN(frame, FrameBetween(own, options.placement));
    imported.notes.emplace_back(
        "its session had another frame or origin, so it was moved to agree with this one's meshes");
  }
  return absl::OkStatus();
}

// For a file that has the coordinates of the program that its frame names.
absl::Status PlaceAsNamed(const ImportOptions& options, Frame& frame, ImportedTrack& imported) {
  ImportOptions into{.placement = options.placement, .has_meshes = options.has_meshes};
  const std::optional<Settings>& settings = imported.edit.settings;
  if (settings && !settings->placement.frame.empty() && !options.has_meshes)
    into.placement = settings->placement;
  ASSIGN_OR_RETURN(frame, FrameOf(into, frame.name));
  frame.units_per_m = 1;
  return PlaceFile(BoundsInWorld(imported.edit.track), FileRole::kReplacesTrack, into, frame,
                   imported);
}

Track InWireFrame(const Track& file, Frame frame) {
  Pose pose{frame.AxesToWire(file.pose().position), frame.ToWire(file.pose().rotation)};
  // The origin comes off the interfaces, unless it is the pose that has the far coordinates.
  bool in_bounds = true;
  ForEachLink(file, [&](const Link& link) {
    in_bounds = in_bounds && InBounds(frame.ToWire(link.iface.position));
  });
  if (in_bounds) {
    pose = PoseFor(pose, -frame.origin);
  } else {
    pose.position = pose.position - std::exchange(frame.origin, {});
  }
  Track track = file;
  track.SetPose(pose);
  if (frame.x == kRight && frame.z == kLook && frame.forward == kLook && frame.origin == Vec3{})
    return track;
  ForEachLink(file, [&](const Link& link) {
    Interface iface = link.iface;
    iface.position = frame.ToWire(iface.position);
    iface.rotation = Normalized(frame.FacingToWire(iface.rotation));
    track.Replace(std::move(iface));
  });
  return track;
}

}  // namespace

std::string NameOfAxis(const Vec3& axis) {
  const char letter = axis.x != 0 ? 'x' : axis.y != 0 ? 'y' : 'z';
  return {axis.x + axis.y + axis.z > 0 ? '+' : '-', letter};
}

Pose PoseFor(const Pose& pose, const Vec3& shift) {
  return {pose.position + (shift - Rotate(pose.rotation, shift)), pose.rotation};
}

absl::Status ConvertJsonTrack(const StatedFrame& stated, const ImportOptions& options,
                              ImportedTrack& imported) {
  if (stated.forward && !stated.frame && options.frame.empty())
    return BadFile("it has forward but no frame, so its axes are unknown; add the key frame");
  const absl::StatusOr<Frame> found = FindFrame(options.frame, stated.frame.value_or("unity"));
  if (!found.ok()) return BadFile("{}", MessageOf(found.status()));
  Frame frame = *found;
  frame.units_per_m = 1;
  const bool overridden = stated.frame && LowerCase(*stated.frame) != frame.name;
  if (overridden) {
    imported.notes.push_back(
        fmt::format("the file's own frame, {}, was overridden", Quote(*stated.frame)));
  }
  // The axis that is the wire's forward one as a first file lands. Only in `ros` is it not the
  // frame's own. Exports that have no key `forward` use it, and so may other files.
  const Vec3 wire_forward = frame.AxesFromWire(kLook);
  const bool is_wire = options.frame.empty() && frame.name == "unity";
  const bool is_export = stated.frame && !overridden && imported.edit.settings;
  if (!stated.forward && (is_wire || is_export)) {
    frame.forward = wire_forward;
    RETURN_IF_ERROR(PlaceAsExported(options, frame, imported));
  } else {
    RETURN_IF_ERROR(PlaceAsNamed(options, frame, imported));
    if (stated.forward && !overridden) {
      ASSIGN_OR_RETURN(frame.forward, LevelAxisNamed(*stated.forward, frame));
    } else if (frame.forward != wire_forward &&
               LeadsAlongRoad(imported.edit.track, wire_forward, frame.forward)) {
      frame.forward = wire_forward;
      imported.notes.push_back(
          fmt::format("its rotations turn {} along the road, so that was "
                      "taken to be forward",
                      NameOfAxis(wire_forward)));
    }
  }
  imported.edit.track = InWireFrame(imported.edit.track, frame);
  return absl::OkStatus();
}

}  // namespace trackd
