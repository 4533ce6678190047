// Undo and redo in a track that several people edit.
//
// Going back to an earlier revision would lose the others' work. So an undo is a new commit that
// takes back one earlier commit and keeps all that has been done since, much as `git revert` does.
// A redo takes back the undo.
#pragma once

#include <vector>

#include "core/track/model/edits.h"
#include "core/track/model/workspace.h"

namespace trackd {

// Merges `edit` into `workspace`, field by field. A value goes back only if it still is what the
// commit made it. What was deleted returns under its old id. What was created goes, unless it has
// been changed or built upon. Returns what was left as it is.
//
// The track stays valid. The caller sees to limits, and to the layers of meshes that return.
std::vector<Skipped> TakeBack(const Revert& edit, Workspace& workspace);

}  // namespace trackd
