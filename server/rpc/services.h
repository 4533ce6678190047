// Every service, with the list of its RPCs from handlers.h. Both ports serve these, and Watch.
#pragma once

#include "server/rpc/handlers.h"

#define TRACKD_SERVICES(SERVICE)               \
  SERVICE(SessionService, TRACKD_SESSION_RPCS) \
  SERVICE(UploadService, TRACKD_UPLOAD_RPCS)   \
  SERVICE(TrackService, TRACKD_TRACK_RPCS)     \
  SERVICE(MeshService, TRACKD_MESH_RPCS)       \
  SERVICE(PlanService, TRACKD_PLAN_RPCS)       \
  SERVICE(DriveService, TRACKD_DRIVE_RPCS)     \
  SERVICE(TrafficService, TRACKD_TRAFFIC_RPCS) \
  SERVICE(CastService, TRACKD_CAST_RPCS)       \
  SERVICE(WatchService, TRACKD_WATCH_RPCS)     \
  SERVICE(HistoryService, TRACKD_HISTORY_RPCS) \
  SERVICE(AdminService, TRACKD_ADMIN_RPCS)
