"""Kubernetes' own API server judges the manifests, and their pods run without it."""

import json
import secrets
import shutil
import subprocess

import pytest
import yaml

from images import image_for
from pods import Pods
from project import DEPLOY, ENVIRONMENT, attempt, eventually, metric_in, run


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"there is no {program}")


pytestmark = needs("kubectl")


@pytest.fixture(scope="module")
def manifests():
    return run("kubectl", "kustomize", DEPLOY)


@pytest.fixture
def kubectl(tmp_path):
    """The command for a new API server, which has no nodes."""
    token, key = secrets.token_hex(), tmp_path / "key.pem"
    (tmp_path / "tokens").write_text(f"{token},test,1,system:masters\n")
    run("openssl", "genrsa", "-out", key, "2048")
    commands = [
        ["etcd", f"--data-dir={tmp_path}/etcd"],
        ["kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1",
         "--advertise-address=10.0.0.1", "--service-cluster-ip-range=10.1.0.0/24",
         f"--cert-dir={tmp_path}", f"--token-auth-file={tmp_path}/tokens",
         "--service-account-issuer=test", f"--service-account-key-file={key}",
         f"--service-account-signing-key-file={key}"]]
    with (tmp_path / "log").open("w") as log:
        servers = [subprocess.Popen(words, stdout=log, stderr=log, env=ENVIRONMENT) for words in commands]
    command = ["kubectl", "--kubeconfig=/dev/null", f"--cache-dir={tmp_path}/cache", f"--token={token}",
               "--server=https://127.0.0.1:6443", f"--certificate-authority={tmp_path}/apiserver.crt"]
    try:
        eventually(lambda: attempt(*command, "get", "--raw=/readyz").returncode == 0, "an API server", 200)
        yield command
    finally:
        for server in servers:
            server.kill()
            server.wait()
        print((tmp_path / "log").read_text()[-3000:])


@needs("kube-apiserver")
def test_an_api_server_admits_them_under_the_restricted_policy(manifests, kubectl):
    run(*kubectl, "create", "namespace", "tracks")
    run(*kubectl, "label", "namespace", "tracks", "pod-security.kubernetes.io/warn=restricted")
    apply = [*kubectl, "apply", "--namespace=tracks", "--validate=strict", "--warnings-as-errors"]
    assert run(*apply, "-k", DEPLOY).count(" created\n") == len(list(yaml.safe_load_all(manifests)))

    for good, bad, complaint in [("readinessProbe", "readyProbe", "unknown field"),
                                 ("runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity")]:
        result = attempt(*apply, "--dry-run=server", "-f", "-", input=manifests.replace(good, bad))
        assert result.returncode != 0 and complaint in result.stderr


def test_each_workload_has_a_disruption_budget(manifests):
    objects = list(yaml.safe_load_all(manifests))

    def selectors(*kinds):
        return sorted(str(it["spec"]["selector"]) for it in objects if it["kind"] in kinds)

    assert selectors("StatefulSet", "Deployment") == selectors("PodDisruptionBudget") != []


def test_the_pods_serve_route_by_session_and_drain(manifests, network):
    token, password = secrets.token_hex(), network.folder / "password"
    password.write_text(secrets.token_hex())
    database = network.add("database", image_for("postgres"), mounts=[(password, "/password", False)],
                           environment={"POSTGRES_USER": "trackd", "POSTGRES_PASSWORD_FILE": "/password"})
    client = network.add("client", image_for("trackd"),
                         environment={"TRACKD_SERVER": "trackd:7450", "TRACKD_TOKEN": token})
    store = f"postgresql://trackd:{password.read_text()}@database/trackd"
    pods = Pods(manifests, {"trackd": {"admin-token": token, "store": store}}, network)
    database.start()
    database.await_success("pg_isready", "--host", "127.0.0.1")
    for name in pods.specs:
        pods.start(name)
    for name in pods.specs:
        pods.await_probes(name, client)
    assert network.get("trackd", 7451, "/")[0] == 200

    def cars_answered():
        pages = {name: network.get(name, 7451, "/metrics", {"Host": network.addresses[name],
                                                            "Authorization": f"Bearer {token}"})[1]
                 for name in ("trackd-1", "trackd-2", "trackd-3")}
        return {name: metric_in(page, "trackd_drive_cars_total") for name, page in pages.items() if page}

    def lap():
        """Drives two, and names the replica that answered both."""
        before = cars_answered()
        for _ in range(2):
            report = json.loads(client.run("trackbot", "--json", "ring", "--fast", "--no-traffic"))
            assert report["cars"][0]["laps"] == 1
        [name] = [name for name, count in cars_answered().items() if count > before[name]]
        return name

    client.run("trackctl", "sample", ".")
    client.run("trackctl", "import", "ring", "sample.json")
    home = lap()
    assert pods.delete(home) == 0
    assert lap() != home
