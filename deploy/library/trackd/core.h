// Tracks in process, with no server, which is CMake's trackd::core: ImportTrack() and
// ExportTrack(), TrackManager, Optimize(), and the Guide that answers drivers.
//
// Include this file, and not those that it includes: their paths may change.
#pragma once

#include "core/base/errors.h"
#include "core/formats/track_file.h"
#include "core/optimize/optimizer.h"
#include "core/road/queries/guide.h"
#include "core/track/edit/track_manager.h"
#include "core/world/world.h"
