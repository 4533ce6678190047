// The session that a track file or a mesh is read for.
#pragma once

#include <string>

#include "server/rpc/backend.h"

namespace trackd {

// The session's latest workspace, or an empty one if it is still to be created.
inline absl::StatusOr<Workspace> WorkspaceToImportInto(const Call& call, const std::string& session,
                                                       bool create_session) {
  const auto view = call.backend.sessions.ReadLatest(session);
  if (view.ok()) return (*view)->workspace;
  if (create_session && absl::IsNotFound(view.status())) return Workspace();
  return view.status();
}

}  // namespace trackd
