"""Runs the pods that Kubernetes manifests describe. A Service is a name for the first that it selects."""

import yaml

from images import image_for
from project import eventually


class Pods:
    def __init__(self, manifests, secrets, network):
        self._objects = list(yaml.safe_load_all(manifests))
        self._secrets = secrets
        self._network = network
        self.specs = {}  # Of each pod's one container.
        for workload in self._of("StatefulSet") + self._of("Deployment"):
            first = workload["spec"].get("ordinals", {}).get("start", 0)
            for number in range(first, first + workload["spec"]["replicas"]):
                self._add(f"{workload['metadata']['name']}-{number}", workload["spec"]["template"])

    def _of(self, kind):
        return [it for it in self._objects if it["kind"] == kind]

    def _config(self, reference):
        [found] = [it for it in self._of("ConfigMap") if it["metadata"]["name"] == reference["name"]]
        return found["data"]

    def _environment(self, container):
        variables = {}
        for source in container.get("envFrom", []):
            variables |= self._config(source["configMapRef"])
        for variable in container.get("env", []):
            secret = variable.get("valueFrom", {}).get("secretKeyRef")
            variables[variable["name"]] = (
                self._secrets[secret["name"]][secret["key"]] if secret else variable["value"])
        return variables

    def _files(self, volume):
        if "secret" in volume:
            secret = self._secrets[volume["secret"]["secretName"]]
            return {item["path"]: secret[item["key"]] for item in volume["secret"]["items"]}
        return self._config(volume["configMap"]) if "configMap" in volume else {}

    def _add(self, name, template):
        pod = template["spec"]
        [container] = pod["containers"]
        self.specs[name] = container
        volumes = self._network.folder / "volumes" / name
        for volume in pod["volumes"]:
            (volumes / volume["name"]).mkdir(parents=True)
            for file, text in self._files(volume).items():
                (volumes / volume["name"] / file).write_text(text)
        mounts = [(volumes / it["name"] / it.get("subPath", ""), it["mountPath"], not it.get("readOnly"))
                  for it in container["volumeMounts"]]

        labels = template["metadata"]["labels"] | {"statefulset.kubernetes.io/pod-name": name}
        services = [it["metadata"]["name"] for it in self._of("Service")
                    if it["spec"]["selector"].items() <= labels.items()]
        # A pod's own name resolves nowhere, so it must not stand in for a Service's.
        self._network.add(f"pod.{name}", image_for(container["image"]), mounts=mounts,
                          aliases=[it for it in services if it not in self._network.addresses],
                          environment=self._environment(container),
                          user=pod["securityContext"]["runAsUser"])

    def __getitem__(self, name):
        return self._network.containers[f"pod.{name}"]

    def start(self, name):
        self[name].start(self.specs[name].get("command"))

    def await_probes(self, name, prober):
        """Until each of the pod's probes passes, made from the container `prober`."""
        spec, address = self.specs[name], self[name].address
        ports = {port["name"]: port["containerPort"] for port in spec["ports"]}

        def passes(probe):
            assert self[name].process.poll() is None, self[name].log()
            [kind] = probe.keys() & {"grpc", "httpGet", "tcpSocket"}
            port = ports.get(probe[kind]["port"], probe[kind]["port"])
            if kind == "httpGet":
                host = {"Host": f"{address}:{port}"}
                return self._network.get(f"pod.{name}", port, probe[kind]["path"], host)[0] == 200
            command = (["trackctl", "--server", f"{address}:{port}", "--token", "", "health"]
                       if kind == "grpc" else ["bash", "-c", f": </dev/tcp/{address}/{port}"])
            return prober.attempt(*command).returncode == 0

        for kind in ("startupProbe", "readinessProbe", "livenessProbe"):
            if kind in spec:
                eventually(lambda: passes(spec[kind]), f"{name}'s {kind}")

    def delete(self, name):
        """Its exit code."""
        return self[name].stop()
