"""What the tests run in place of each image: this build's programs, and the system's."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from project import DEPLOY


@dataclass
class Image:
    command: list
    user: int
    environment: dict = field(default_factory=dict)
    folder: str = "/"
    health: list = field(default_factory=list)
    scratch: tuple = ()  # Folders that it may write in, beside its mounts.


def _trackd():
    last_stage = (DEPLOY / "Dockerfile").read_text().split("\nFROM ")[-1]

    def line(start):
        return re.search(f"^{start} (.*)", last_stage, re.M)[1]

    return Image(json.loads(line("CMD")), int(line("USER").split(":")[0]),
                 dict(pair.split("=") for pair in line("ENV").split()), line("WORKDIR"),
                 json.loads(line("HEALTHCHECK .* CMD")), (line("VOLUME"),))


def _postgres():
    """As the official image's first start: a superuser with a password, and its database."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    script = f"""set -e
        PATH={programs}:$PATH
        initdb --no-sync --username "$POSTGRES_USER" --pwfile "$POSTGRES_PASSWORD_FILE" >/dev/null
        echo "create database $POSTGRES_USER" | postgres --single -F postgres >/dev/null
        echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
        exec postgres -F -h '*' -k ''"""
    return Image(["sh", "-c", script], 999, {"PGDATA": "/var/lib/postgresql/data"},
                 scratch=("/var/lib/postgresql/data",))


def _nginx():
    return Image(["nginx", "-e", "stderr", "-g", "daemon off;"], 0)


def _prometheus():
    return Image(["prometheus", "--config.file=/etc/prometheus/prometheus.yml",
                  "--storage.tsdb.path=/prometheus"], 65534)


def _grafana():
    """Debian has no Grafana. This only lets a test see the files that it would."""
    return Image(["true"], 472)


def image_for(reference):
    known = {"trackd": _trackd, "postgres": _postgres, "nginx": _nginx,
             "prom/prometheus": _prometheus, "grafana/grafana": _grafana}
    return known[reference.split(":")[0]]()
