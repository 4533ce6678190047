"""Starts the services of deploy/compose.yaml, as Compose itself reads them."""

import graphlib

import yaml

from images import image_for
from project import DEPLOY, run


def services_of(profile):
    command = ["docker-compose"]
    if run("sh", "-c", "docker compose version 2>/dev/null || true"):
        command = ["docker", "compose"]
    services = yaml.safe_load(run(*command, "--profile", profile, "config", cwd=DEPLOY))["services"]
    # Compose 1 lists those of every profile.
    return {name: it for name, it in services.items() if profile in it.get("profiles", [profile])}


def mounts_of(service, volumes):
    for mount in service.get("volumes", []):
        if isinstance(mount, str):  # As Compose 1 has them.
            source, target, mode = mount.split(":") if ":" in mount else (None, mount, "rw")
            mount = {"source": source, "target": target, "read_only": mode == "ro"}
        source = mount.get("source")
        if source and not source.startswith("/"):
            (source := volumes / source).mkdir(parents=True, exist_ok=True)
        yield source, mount["target"], not mount.get("read_only")
    for target in service.get("tmpfs", []):
        yield None, target, True


class Stack:
    def __init__(self, profile, network):
        self.services = services_of(profile)
        self.network = network
        self.volumes = network.folder / "volumes"
        for name, service in self.services.items():
            network.add(name, image_for(service["image"]),
                        aliases=(service.get("networks", {}).get("default") or {}).get("aliases", []),
                        mounts=list(mounts_of(service, self.volumes)),
                        environment=service.get("environment", {}),
                        user=int(service["user"].split(":")[0]) if "user" in service else None,
                        folder=service.get("working_dir"))

    def __getitem__(self, name):
        return self.network.containers[name]

    def start(self, name):
        service = self.services[name]
        for other, need in service.get("depends_on", {}).items():
            if need["condition"] == "service_healthy":
                test = self.services[other].get("healthcheck", {}).get("test")
                self[other].await_success(*(test[1:] if test else self[other].image.health))
            else:
                assert need["condition"] == "service_completed_successfully"
                assert self[other].process.wait(200) == 0, self[other].log()
        self[name].start([word.replace("$$", "$") for word in service.get("command") or []])

    def up(self):
        needs = {name: it.get("depends_on", {}) for name, it in self.services.items()}
        # The set-up waits for the server by itself, so those that wait for it must start last.
        first = [name for name in needs if "setup" not in needs[name]]
        needs |= {name: first for name in needs if name not in first}
        for name in graphlib.TopologicalSorter(needs).static_order():
            self.start(name)
