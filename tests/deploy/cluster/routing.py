"""Finds where the proxy sends a session, by where a presence ends up: no other replica hears of it."""

import itertools
import secrets

import trackd
from project import eventually
from trackd.v1 import session_service_pb2 as sessions
from trackd.v1 import watch_service_pb2 as watch

_NUMBERS = itertools.count()


def connect(cluster, session, server=None):
    return trackd.Client(session, (server or cluster.proxy).address, token=cluster.token)


def new_session(cluster):
    with connect(cluster, f"session-{next(_NUMBERS)}") as client:
        client.call(sessions.CreateSessionRequest(), sessions.CreateSessionResponse)
        return client.session


def replica_for(cluster, session, send=None):
    """`send` makes the call, if it is not to be over gRPC."""
    request = watch.UpdatePresenceRequest(session=session, presence={"id": secrets.token_hex(8)})
    if send:
        send(request)
    else:
        with connect(cluster, session) as client:
            client.call(request, watch.UpdatePresenceResponse)

    def has_it(replica):
        with connect(cluster, session, replica) as client:
            listed = client.call(watch.ListPresenceRequest(), watch.ListPresenceResponse)
        return request.presence.id in [one.id for one in listed.present]

    [found] = [one for one in cluster.replicas if one.process.poll() is None and has_it(one)]
    return found


def a_session_on_each_replica(cluster):
    found = {}

    def each_has_one():
        session = new_session(cluster)
        found[replica_for(cluster, session)] = session
        return len(found) == len(cluster.replicas)

    eventually(each_has_one, "a session on each replica")
    return found


def await_return(cluster, replica, session):
    """Until the proxy has stopped shunning a replica that failed."""
    eventually(lambda: replica_for(cluster, session) is replica, f"{session} is back on {replica.host}")
