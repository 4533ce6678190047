// Tracks in process, with no server, which is CMake's trackd::core: ImportTrack() and
// ExportTrack(), TrackManager, Optimize(), and the Guide that answers drivers.
//
// Include this file, and not those that it includes: their paths may change.
#pragma once

#include "core/drive/guide.h"
#include "core/errors/errors.h"
#include "core/formats/track_file.h"
#include "core/plan/optimizer.h"
#include "core/track/track_manager.h"
