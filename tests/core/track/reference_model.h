// The editing rules again, written as plainly as possible over vectors and with no meshes.
#pragma once

#include <vector>

#include "core/track/model/edits.h"

namespace trackd {

class ReferenceModel {
 public:
  struct ListedPath {
    Path path;
    std::vector<Interface> interfaces;
  };

  // Returns whether the batch was valid. If not, nothing changes.
  bool Apply(const EditBatch& batch);

  std::vector<ListedPath> paths;
  NextIds next;

 private:
  struct SpawnPose {
    ListedPath* path = nullptr;
    size_t index = 0;

    Interface& interface() const { return path->interfaces[index]; }
  };

  // Each throws if what it is given is unknown or not allowed.
  SpawnPose Find(const InterfaceRef& ref);
  ListedPath& Find(const PathRef& ref);
  void Do(const CreatePath& edit);
  void Do(const UpdatePath& edit);
  void Do(const DeletePath& edit);
  void Do(const CreateInterface& edit);
  void Do(const UpdateInterface& edit);
  void Do(const DeleteInterface& edit);
  void Do(const AddNode& edit);
  void Do(const UpdateNode& edit);
  void Do(const DeleteNode& edit);
  void CheckAll();

  const Interface* Neighbour(const SpawnPose& spot, bool after);
};

}  // namespace trackd
