// The messages of every service. client.h only declares them, so a file that uses few services
// compiles sooner if it includes just those.
#pragma once

#include "trackd/v1/admin_service.pb.h"
#include "trackd/v1/cast_service.pb.h"
#include "trackd/v1/drive_service.pb.h"
#include "trackd/v1/history_service.pb.h"
#include "trackd/v1/mesh_service.pb.h"
#include "trackd/v1/plan_service.pb.h"
#include "trackd/v1/session_service.pb.h"
#include "trackd/v1/track_service.pb.h"
#include "trackd/v1/traffic_service.pb.h"
#include "trackd/v1/upload_service.pb.h"
#include "trackd/v1/watch_service.pb.h"
