"""Containers with no engine: each has its own address, processes and read-only root.

It works only under `isolated`. All users are one user outside, so no file's owner is put to the test.
"""

import contextlib
import itertools
import json
import os
import signal
import socketserver
import subprocess
import threading
import urllib.request
from pathlib import Path

from project import BUILD, ENVIRONMENT, SOURCE, attempt, eventually, run

_BRIDGE = "10.0.0.1"
_NUMBERS = itertools.count(2)
_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache",
           "/etc/localtime", "/etc/ssl"]


class _NoSuchName(socketserver.BaseRequestHandler):
    """A name server that knows no name, as they are all in the hosts file.

    gRPC also asks for an IPv6 address, and would wait three seconds for a server that is not there.
    """

    def handle(self):
        query, socket = self.request
        socket.sendto(query[:2] + b"\x81\x83" + query[4:], self.client_address)  # NXDOMAIN


class Network:
    def __init__(self, folder):
        self._name_server = socketserver.UDPServer((_BRIDGE, 53), _NoSuchName)
        threading.Thread(target=self._name_server.serve_forever, args=[0.05], daemon=True).start()
        (folder / "resolv.conf").write_text(f"nameserver {_BRIDGE}\n")
        self.folder = folder
        self.addresses = {"localhost": "127.0.0.1"}
        self.containers = {}

    def add(self, name, image, *, aliases=(), mounts=(), environment={}, user=None, folder=None):
        """`mounts` are (source, target, writable). A source of None is an empty folder."""
        container = Container(self.folder / name, image, mounts, environment, user, folder)
        self.containers[name] = container
        self.addresses |= dict.fromkeys([name, *aliases], container.address)
        hosts = "".join(f"{address} {host}\n" for host, address in self.addresses.items())
        (self.folder / "hosts").write_text(hosts)
        return container

    def get(self, host, port, path, headers={}):
        """The status and body of a page. The status is 0 if nothing listens."""
        request = urllib.request.Request(f"http://{self.addresses[host]}:{port}{path}",
                                         headers={"Host": f"{host}:{port}"} | headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(request, timeout=20) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def close(self):
        self._name_server.shutdown()
        self._name_server.server_close()
        for name, container in self.containers.items():
            if container.process is not None:
                container.process.kill()
                container.process.wait()
                print(f"--- {name}\n{container.log()[-3000:]}")


class Container:
    def __init__(self, own, image, mounts, environment, user, folder):
        number = next(_NUMBERS)
        self.image = image
        self.address = f"10.0.0.{number}"
        self.process = None
        self._own = own
        own.mkdir()

        self._link = name = f"host{number}"
        run("ip", "netns", "add", name)
        run("ip", "link", "add", name, "up", "master", "lan", "type", "veth", "peer", "eth0",
            "netns", name)
        run("ip", "-netns", name, "-batch", "-",
            input=f"link set lo up\nlink set eth0 up\naddress add {self.address}/24 dev eth0\n")

        user = image.user if user is None else user
        (own / "passwd").write_text(f"user:x:{user}:{user}::/:/bin/sh\n")
        words = ["nsenter", f"--net=/run/netns/{name}", "bwrap", "--die-with-parent", "--unshare-user",
                 "--unshare-pid", "--as-pid-1", "--uid", user, "--gid", user, "--cap-drop", "ALL",
                 "--proc", "/proc", "--dev", "/dev", "--clearenv"]
        for path in _SYSTEM:
            words += ["--ro-bind-try", path, path]
        mounts = [(BUILD / "bin", "/opt/bin", False), (SOURCE / "build/tools", "/opt/tools", False),
                  (own.parent / "hosts", "/etc/hosts", False), (own / "passwd", "/etc/passwd", False),
                  (own.parent / "resolv.conf", "/etc/resolv.conf", False),
                  *((None, path, True) for path in image.scratch), *mounts]
        for index, (source, target, writable) in enumerate(mounts):
            if source is None:
                (source := own / str(index)).mkdir()
            words += ["--bind" if writable else "--ro-bind", source, target]
        path = {"PATH": "/opt/bin:/opt/tools/bin:/usr/local/bin:/usr/sbin:/usr/bin"}
        for variable, value in (path | image.environment | environment).items():
            words += ["--setenv", variable, value]
        self._enter = [*map(str, words), "--remount-ro", "/", "--chdir", folder or image.folder]

    def start(self, command=None):
        with (self._own / "log").open("a") as log, (self._own / "info").open("w") as info:
            self.process = subprocess.Popen(
                [*self._enter, "--info-fd", str(info.fileno()), *(command or self.image.command)],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=[info.fileno()],
                env=ENVIRONMENT)

    def log(self):
        return (self._own / "log").read_text()

    def attempt(self, *words):
        return attempt(*self._enter, *words)

    def run(self, *words):
        return run(*self._enter, *words)

    def await_success(self, *words):
        def succeeds():
            assert self.process.poll() is None, self.log()
            return self.attempt(*words).returncode == 0

        eventually(succeeds, words)

    def unplug(self):
        """As if its machine had gone: no peer is told, and nothing more is answered."""
        run("ip", "link", "set", self._link, "down")

    def stop(self):
        """Sends SIGTERM to its process 1, and gives it as long as Docker would. The exit code."""
        with contextlib.suppress(ProcessLookupError):
            os.kill(json.loads(Path(self._own / "info").read_text())["child-pid"], signal.SIGTERM)
        return self.process.wait(10)
