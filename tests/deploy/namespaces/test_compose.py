"""Compose's services run with the very commands, settings and mounts that the file gives them."""

import json
import time

import pytest
import yaml

from compose import Stack, services_of
from monitoring import Prometheus, alert_rules, dashboard_queries
from project import DEPLOY, eventually, metric_in
from workers import BOTS_LONGEST_WAIT_S, Bots

SERVERS = {"single": ["trackd"], "cluster": ["trackd-1", "trackd-2", "trackd-3"]}


def as_admin(stack, *words):
    script = 'TRACKD_TOKEN=$(cat /run/admin/token) exec "$@"'
    return stack["setup"].attempt("sh", "-c", script, "sh", *words)


def assert_a_bot_laps(stack):
    result = as_admin(stack, "trackbot", "--json", "demo", "--fast", "--no-traffic")
    assert result.returncode == 0, result.stderr
    assert [(car["laps"], car["off_track_ticks"]) for car in json.loads(result.stdout)["cars"]] == [(1, 0)]


@pytest.mark.parametrize("profile", SERVERS)
def test_ports_are_published_on_loopback_alone(profile):
    ports = [port for service in services_of(profile).values() for port in service.get("ports", [])]
    assert len(ports) == 4
    for port in ports:
        assert (port.split(":")[0] if isinstance(port, str) else port["host_ip"]) == "127.0.0.1"


def test_grafana_is_given_its_dashboard_and_password(network):
    stack = Stack("single", network)
    stack.start("secrets")
    assert stack["secrets"].process.wait(60) == 0
    view = stack["grafana"]
    settings = stack.services["grafana"]["environment"]
    assert len(view.run("cat", settings["GF_SECURITY_ADMIN_PASSWORD__FILE"])) == 64
    provider = yaml.safe_load(view.run("cat", "/etc/grafana/provisioning/dashboards/trackd.yml"))
    found = view.run("find", provider["providers"][0]["options"]["path"], "-name", "*.json").split()
    assert found == [settings["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]]
    assert view.run("cat", *found) == (DEPLOY / "grafana/trackd.json").read_text()


@pytest.mark.parametrize("profile", SERVERS)
def test_the_stack_races_and_is_monitored(profile, network):
    stack = Stack(profile, network)
    stack.up()
    prometheus = Prometheus(network)

    eventually(lambda: prometheus.values('up{job="trackd"}') == [1] * len(SERVERS[profile]), "scrapes")
    # One server has the session, and so all of its bots.
    eventually(lambda: len(prometheus.values("rate(trackd_drive_cars_total[1m]) > 0")) == 1, "bots")

    assert network.get("trackd", 7451, "/", {"Host": "localhost:7451"})[0] == 200
    assert network.get("trackd", 7451, "/", {"Host": "other.example:7451"})[0] == 403
    assert network.get(SERVERS[profile][0], 7451, "/metrics")[0] == 401
    assert "needs a token" in stack["bots"].attempt("trackctl", "show", "demo").stderr
    for file in stack.volumes.glob("*-secret/*"):
        assert file.stat().st_mode & 0o004, f"only root can read {file}"

    def every_panel_has_data():
        # Rates need a commit and a failure between two scrapes.
        as_admin(stack, "trackctl", "session", "set", "demo", "--spacing", "11")
        as_admin(stack, "trackctl", "show", "missing")
        return all(prometheus.values(query) for query in dashboard_queries())

    eventually(every_panel_has_data, "data in every panel")
    for query in dashboard_queries() + [rule["expr"] for rule in alert_rules()]:
        assert prometheus.unknown_names(query) == set(), query
    assert prometheus.unknown_names('sum by (a) (up{b="c"} + trackd_d{})') == {"a", "b", "trackd_d"}
    loaded = [rule["name"] for group in prometheus.ask("rules")["groups"] for rule in group["rules"]]
    assert loaded == [rule["alert"] for rule in alert_rules()]

    # Down and up again, which must make no second set of anything.
    def state():
        return [as_admin(stack, "trackctl", "--json", *words).stdout
                for words in (["token", "list"], ["show", "demo"])]

    before = state()
    assert len(json.loads(before[0])["tokens"]) == 2
    for name in ["bots", *SERVERS[profile]]:
        assert stack[name].stop() == 0
    for name in ["secrets", *SERVERS[profile], "setup"]:
        stack.start(name)
    assert stack["setup"].process.wait(100) == 0
    assert state() == before
    assert_a_bot_laps(stack)


def test_bots_drive_on_when_their_replicas_machine_vanishes(network, capsys):
    stack = Stack("cluster", network)
    stack.up()
    token = stack["setup"].run("cat", "/run/admin/token").strip()

    def cars_answered(name):
        page = network.get(name, 7451, "/metrics", {"Authorization": f"Bearer {token}"})[1]
        return metric_in(page, "trackd_drive_cars_total")

    def with_bots(names):
        before = {name: cars_answered(name) for name in names}
        bots.longest_wait_s(time.monotonic())
        time.sleep(0.5)
        [found] = [name for name in names if cars_answered(name) > before[name]]
        return found

    # The stack's own bots make way for ones whose telemetry can be read from here.
    eventually(lambda: any(map(cars_answered, SERVERS["cluster"])), "bots")
    assert stack["bots"].stop() == 0
    bots = Bots(f"{network.addresses['trackd']}:7450", "demo", token)
    bots.start()
    gone = with_bots(SERVERS["cluster"])
    since = time.monotonic()
    stack[gone].unplug()
    time.sleep(0.5)  # Telemetry that was already on its way does not show that they drive on.
    with_bots([name for name in SERVERS["cluster"] if name != gone])
    wait = bots.longest_wait_s(since)
    bots.finish()
    with capsys.disabled():
        print(f"\nA replica's machine vanished, the longest wait: bots {wait:.2f} s")
    assert wait < BOTS_LONGEST_WAIT_S
