"""The queries of the dashboard and the alerts, and a Prometheus to put them to."""

import json
import re
import urllib.parse

import yaml

from project import DEPLOY


def dashboard_queries():
    dashboard = json.loads((DEPLOY / "grafana/trackd.json").read_text())
    return [target["expr"].replace("$instance", ".*").replace("$__rate_interval", "1m")
            for panel in dashboard["panels"] for target in panel["targets"]]


def alert_rules():
    groups = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"]
    return [rule for group in groups for rule in group["rules"]]


class Prometheus:
    """Found as Grafana finds it."""

    def __init__(self, network):
        sources = yaml.safe_load((DEPLOY / "grafana/provisioning/datasources/prometheus.yml").read_text())
        self._url = urllib.parse.urlsplit(sources["datasources"][0]["url"])
        self._network = network

    def ask(self, path, **parameters):
        """None until it is ready."""
        status, body = self._network.get(self._url.hostname, self._url.port,
                                         f"/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
        if status in (0, 503):
            return None
        assert status == 200, body
        return json.loads(body)["data"]

    def values(self, query):
        answer = self.ask("query", query=query)
        return [float(series["value"][1]) for series in answer["result"]] if answer else []

    def unknown_names(self, query):
        """The query's metrics that have no series, and its labels that none of those have."""
        selectors = re.findall(r"(\w+)\{(.*?)\}", query)
        assert selectors and set(re.findall(r"trackd_\w+", query)) <= {name for name, _ in selectors}
        unknown, labels = set(), set()
        for name, matchers in selectors:
            series = self.ask("series", **{"match[]": name})
            own = {label for one in series for label in one}
            labels |= own
            unknown |= set(re.findall(r'(\w+)[=!~]+"', matchers)) - own if series else {name}
        grouped = re.findall(r"\w+", " ".join(re.findall(r"\b(?:by|on) \((.*?)\)", query)))
        return unknown | set(grouped) - labels
