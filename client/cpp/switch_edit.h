// Throwing a railway switch. A switch is a flag on its branch, so this is an edit of that path.
#pragma once

#include "core/track/model/switches.h"
#include "trackd/v1/edit.pb.h"

namespace trackd {

// The edit that sets a switch to one of its branches, or with kNoPath to straight on.
inline v1::Edit SwitchEdit(const Switch& which, PathId to) {
  const PathId set = which.set_to != kNoPath ? which.set_to : which.branches.front();
  v1::Edit edit;
  v1::UpdatePath& update = *edit.mutable_update_path();
  update.mutable_path()->set_id(Number(to != kNoPath ? to : set));
  if (which.reversed) {
    update.mutable_fields()->set_rejoin_switched(to != kNoPath);
  } else {
    update.mutable_fields()->set_from_switched(to != kNoPath);
  }
  return edit;
}

}  // namespace trackd
