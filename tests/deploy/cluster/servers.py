"""PostgreSQL, three replicas and nginx with deploy/nginx.conf, each on a loopback address."""

import os
import random
import secrets
import shutil
import signal
import socket
import subprocess
import urllib.request
from pathlib import Path

from project import BUILD, DEPLOY, ENVIRONMENT, eventually, metric_in, run

# Below the range that the system hands out, so a server that restarts finds its port still free.
GRPC_PORT, HTTP_PORT, DATABASE_PORT = 27450, 27451, 27452


class Server:
    """A program that ends with this process, even if that is killed."""

    def __init__(self, folder, host, words, *, last_signal=signal.SIGKILL, user=None):
        self.host = host
        self.process = None
        self._log = folder / f"{host}.log"
        self._last_signal = last_signal
        self._words = [*as_user(user), "--pdeathsig", last_signal.name, *map(str, words)]

    def launch(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(self._words, stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log, env=ENVIRONMENT, cwd="/")

    def await_ready(self):
        def ready():
            assert self.process.poll() is None, self.log()
            return self._is_ready()

        eventually(ready, f"{self._words} is ready")

    def start(self):
        if self.process is None or self.process.poll() is not None:
            self.launch()
        self.await_ready()

    def stop(self, how=None):
        """Its exit code."""
        self.process.send_signal(how or self._last_signal)
        return self.process.wait(60)

    def log(self):
        return self._log.read_text()

    def _is_ready(self):
        with socket.socket() as grpc, socket.socket() as http:
            return not (grpc.connect_ex((self.host, GRPC_PORT)) or http.connect_ex((self.host, HTTP_PORT)))

    @property
    def address(self):
        return f"{self.host}:{GRPC_PORT}"


def as_user(user):
    return ["setpriv", *([f"--reuid={user}", f"--regid={user}", "--clear-groups"] if user else [])]


class Database(Server):
    def __init__(self, folder, host):
        found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
        self._programs = Path(max(found, default=None) or shutil.which("initdb")).parent
        user = 65534 if os.geteuid() == 0 else None  # It refuses to run as root.
        own, password = folder / "database", secrets.token_hex()
        own.mkdir(mode=0o700)
        (own / "password").write_text(password)
        for path in (own, own / "password") if user else ():
            os.chown(path, user, user)
        run(*as_user(user), self._programs / "initdb", "--no-sync", "--username=trackd", "--locale=C",
            "--encoding=UTF8", "--auth=scram-sha-256", f"--pwfile={own}/password", own / "data", cwd="/")
        self.url = f"postgresql://trackd:{password}@{host}:{DATABASE_PORT}/postgres"
        # After a crash it would sync every file that initdb did not, which takes a busy disk long.
        words = [self._programs / "postgres", "-D", own / "data", "-h", host, "-p", DATABASE_PORT,
                 "-k", "", "-c", "fsync=off"]
        super().__init__(folder, host, words, last_signal=signal.SIGQUIT, user=user)

    def _is_ready(self):
        words = [self._programs / "pg_isready", "--quiet", f"--dbname={self.url}"]
        return subprocess.run(words, env=ENVIRONMENT).returncode == 0


class Replica(Server):
    def __init__(self, folder, host, database, token_file):
        self._token = token_file.read_text()
        super().__init__(folder, host, [
            BUILD / "bin/trackd", f"--listen={host}:{GRPC_PORT}", f"--http={host}:{HTTP_PORT}",
            f"--data={folder / host}", f"--store={database.url}", f"--admin-token-file={token_file}",
            "--http-hosts=tracks.example.com"])

    def metric(self, name):
        request = urllib.request.Request(f"http://{self.host}:{HTTP_PORT}/metrics",
                                         headers={"Authorization": f"Bearer {self._token}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as page:
            return metric_in(page.read().decode(), name)


class Proxy(Server):
    def __init__(self, folder, host, replicas):
        """Only the file's addresses and paths are changed."""
        text = (DEPLOY / "nginx.conf").read_text()
        changes = {" /tmp/nginx": f" {folder}/nginx"}
        for usual, own in ((7450, GRPC_PORT), (7451, HTTP_PORT)):
            changes[f"listen {usual}"] = f"listen {host}:{own}"
            for number, replica in enumerate(replicas, 1):
                changes[f"trackd-{number}:{usual}"] = f"{replica.host}:{own}"
        for old, new in changes.items():
            assert old in text, old
            text = text.replace(old, new)
        (folder / "nginx.conf").write_text(text)
        super().__init__(folder, host, ["nginx", "-e", "stderr", "-c", folder / "nginx.conf", "-g", "daemon off;"],
                         last_signal=signal.SIGTERM)

    def reload(self):
        self.process.send_signal(signal.SIGHUP)


class Cluster:
    def __init__(self, folder):
        folder.chmod(0o711)  # For PostgreSQL's user.
        network = f"127.{random.randint(1, 254)}.{random.randint(0, 255)}"
        self.folder = folder
        self.token = secrets.token_hex()
        (folder / "token").touch(0o600)
        (folder / "token").write_text(self.token)
        self.database = Database(folder, f"{network}.10")
        self.replicas = [Replica(folder, f"{network}.{n}", self.database, folder / "token") for n in (1, 2, 3)]
        self.proxy = Proxy(folder, f"{network}.20", self.replicas)
        self.servers = [self.proxy, *self.replicas, self.database]

    def start(self):
        """Whichever do not run. The replicas start together, and race to make the tables."""
        self.database.start()
        for replica in self.replicas:
            if replica.process is None or replica.process.poll() is not None:
                replica.launch()
        for server in self.servers:
            server.start()

    def close(self):
        for server in self.servers:
            if server.process is not None:
                server.stop()

    def trackctl(self, *words, server=None):
        return run(BUILD / "bin/trackctl", *words, cwd=self.folder,
                   env={"TRACKD_SERVER": (server or self.proxy).address, "TRACKD_TOKEN": self.token})
