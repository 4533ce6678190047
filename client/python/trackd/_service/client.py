"""The connection to one session of a server."""

from trackd._service.batches import EditCalls
from trackd._service.driving import DriveCalls
from trackd._service.jobs import JobCalls
from trackd._service.sessions import AdminCalls, HistoryCalls, SessionCalls
from trackd._service.tracks import TrackCalls
from trackd._service.traffic import TrafficCalls
from trackd._service.watch import WatchCalls


class Client(
    SessionCalls, TrackCalls, EditCalls, JobCalls, HistoryCalls, WatchCalls, DriveCalls, TrafficCalls, AdminCalls
):
    """Each call raises `Error` if it fails as a whole. Threads may share a client.

    `server` and `token` default to TRACKD_SERVER and TRACKD_TOKEN. For TLS, pass
    `grpc.ssl_channel_credentials()`.

    `timeout` is the longest that a whole call may take, in seconds, and defaults to TRACKD_TIMEOUT.
    For a watch it limits the wait for the first message, and for `drive()` each batch. `math.inf`
    means no limit. Without it most calls get 30 seconds, and imports, jobs and transfers run for as
    long as the server is not silent for 10 minutes.
    """

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
