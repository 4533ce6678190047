// The working copy on which TrackManager applies one batch, and so the home of every edit's rule.
//
// A draft also holds what lasts only for a batch: the temporary ids, and a count of the work done,
// which stops one batch from holding up a session.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "core/ground/ground.h"
#include "core/track/edit/stretch.h"
#include "core/track/edit/zone_draft.h"
#include "core/track/model/attributes.h"
#include "core/track/model/edits.h"
#include "core/track/model/interface_order.h"
#include "core/track/model/track_limits.h"
#include "core/track/model/workspace.h"

namespace trackd {

// An edit that succeeds leaves the workspace valid. One that fails may leave it half changed, and
// the draft must then be dropped. The edits are defined in the draft_*.cc files, by subject.
class Draft {
 public:
  using Result = absl::StatusOr<EditResult>;

  Draft(Workspace workspace, const Ground& ground, const TrackLimits& limits = {})
      : workspace_(std::move(workspace)), ground_(ground), limits_(limits) {}

  // It lacks the batch's changes of zones until Finish().
  Workspace& workspace() { return workspace_; }

  // Call it after the last edit. Fails if the batch has left too many zones, or has taken the
  // vehicles' tables over their limit. `before` is the workspace that the draft was made from.
  absl::Status Finish(const Workspace& before);

  // A stretch for each path that `range` has interfaces of.
  absl::StatusOr<std::vector<Stretch>> Select(const Range& range);

  // Applies an edit of any kind, and fails if it has taken the attributes over their limit.
  Result ApplyWithinLimits(const Edit& edit);

  Result Apply(const CreatePath& edit);
  Result Apply(const UpdatePath& edit);
  Result Apply(const DeletePath& edit);
  Result Apply(const CreateBranch& edit);
  Result Apply(const RejoinPath& edit);
  Result Apply(const CreateInterface& edit);
  Result Apply(const UpdateInterface& edit);
  Result Apply(const DeleteInterface& edit);
  Result Apply(const SnapInterfaces& edit);
  Result Apply(const AlignInterfaces& edit);
  Result Apply(const AddNode& edit);
  Result Apply(const UpdateNode& edit);
  Result Apply(const DeleteNode& edit);
  Result Apply(const UpdateSettings& edit);
  Result Apply(const SetTrackPose& edit);
  Result Apply(const PutMesh& edit);
  Result Apply(const UpdateMesh& edit);
  Result Apply(const DeleteMesh& edit);
  Result Apply(const PutVehicle& edit);
  Result Apply(const DeleteVehicle& edit);
  Result Apply(const TransformInterfaces& edit);
  Result Apply(const ReversePaths& edit);
  Result Apply(const MoveStartLine& edit);
  Result Apply(const ResampleInterfaces& edit);
  Result Apply(const SimplifyInterfaces& edit);
  Result Apply(const SmoothInterfaces& edit);
  Result Apply(const UpdateInterfaces& edit);
  Result Apply(const UpdateNodes& edit);
  Result Apply(const WriteLine& edit);
  Result Apply(const CreateZone& edit);
  Result Apply(const UpdateZone& edit);
  Result Apply(const DeleteZone& edit);
  Result Apply(const SetWeather& edit);
  Result Apply(const ReplaceTrack& edit);
  Result Apply(const Revert& edit);
  Result Apply(const Restore& edit);

 private:
  struct Gap;

  // For CountWork(): each of these costs about as much as changing one interface. They are bytes of
  // attributes, paths that are looked through, and interfaces that are only measured.
  static constexpr size_t kBytesAsWork = 1024;
  static constexpr size_t kPathsAsWork = 64;
  static constexpr size_t kMeasuredAsWork = 8;

  Track& track() { return workspace_.track; }

  absl::StatusOr<const Link*> Find(const InterfaceRef& ref);
  absl::StatusOr<const Track::Chain*> Find(const PathRef& ref);
  absl::Status NameTemporarily(const std::string& temp_id, std::variant<InterfaceId, PathId> id);

  // Fails if the track would hold too many of something.
  absl::Status CheckRoom(size_t paths, size_t interfaces);

  // Fails if attributes of `added` bytes in place of `removed` would grow past their limit.
  absl::Status CheckAttributeRoom(size_t removed, size_t added);

  // Counts a batch's work, in interfaces visited, and fails once that is too much.
  absl::Status CountWork(size_t interfaces);

  Result WritePath(Path path, const PathPatch& patch);

  absl::StatusOr<Stretch> SelectOn(const Track::Chain& chain, const Link* first, const Link* last);

  // Puts what `reshape` makes of each of the range's stretches in its place. New interfaces have no
  // id, and those that stay keep their order.
  Result Reshape(const Range& range,
                 absl::FunctionRef<absl::StatusOr<std::vector<Interface>>(const Stretch&)> reshape);
  Result ChangeEach(const Range& range, absl::FunctionRef<absl::Status(Interface&)> change);

  // CheckAttributeRoom() for patching what `attributes_of` gives for each of the range's
  // interfaces.
  absl::Status CheckPatchFits(const Range& range, const AttributePatcher& patcher,
                              absl::FunctionRef<Attributes(const Interface&)> attributes_of);

  // Makes these the interfaces of a path, in place of its own in another order.
  void Reorder(PathId path, std::vector<Interface> interfaces);

  // The ids of `refs`, or of the range if there are none.
  absl::StatusOr<std::vector<InterfaceId>> Select(const std::vector<InterfaceRef>& refs,
                                                  const Range& range);
  absl::StatusOr<Gap> FindGap(const CreateInterface& edit);
  // The gap of a path with interfaces in which `point`, in track space, makes the smallest detour.
  absl::StatusOr<Gap> FindBestGap(const Track::Chain& chain, const Vec3& point);
  // `attributes` must be of the patch's own.
  absl::Status Patch(const InterfacePatch& patch, AttributePatcher& attributes, Interface& iface);
  absl::Status PutOnGround(const Grounding& grounding, Interface& iface, EditResult& result);
  Result WriteInterface(Interface iface, EditResult result);

  Result WriteZone(Zone zone, const ZonePatch& patch);
  absl::StatusOr<std::vector<Zone>> ZonesOn(PathId path);
  // For an interface that is about to be deleted. Its neighbours on its own path may be none.
  absl::Status MoveZonesOff(const Link& link, InterfaceId before, InterfaceId after);
  // For a loop that has been opened.
  absl::Status CutZonesAtStartLine(PathId path);
  // For an edit that replaces the track, or writes its zones and reorders it by itself.
  void ReleaseTrack();

  absl::Status MakeLayer(const std::string& name);
  // Fails if there are too many meshes, and creates the layers that they lack.
  absl::Status FitMeshes();
  absl::Status Adopt(const Settings& settings);

  absl::Status Store(const std::string& name, const Vehicle& vehicle);
  absl::Status CheckVehicleCount() const;

  Workspace workspace_;
  ZoneDraft zones_{workspace_.track};
  InterfaceOrder order_{workspace_.track};
  const Ground& ground_;
  TrackLimits limits_;
  std::map<std::string, std::variant<InterfaceId, PathId>> temp_ids_;
  size_t work_ = 0;
};

// `attributes` must be of the patch's own.
void PatchNode(const NodePatch& patch, AttributePatcher& attributes, Node& node);

}  // namespace trackd
