// The commands that read a track, and its surfaces, off a session's meshes.
#pragma once

#include "client/trackctl/command.h"

namespace trackd {

Command TraceCommand();
Command TraceSurfacesCommand();

}  // namespace trackd
