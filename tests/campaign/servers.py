# SPDX-License-Identifier: Apache-2.0
"""The network, the brokers and the store, all inside the campaign's own namespace."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
BROKERS = (1, 2, 3)
CHANGING_BROKER = 1  # It has the only replica of the topic whose log changes.
_ROUTE_LOOPBACK = "echo 1 >/proc/sys/net/ipv4/conf/all/route_localnet"


def call(*words: object, given: str = "") -> str:
    return subprocess.run(list(map(str, words)), input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def eventually(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def make_certificate(folder: Path) -> list[str]:
    """Returns the certificate, the key and the CA that all nodes use. Other hosts are admitted only with TLS."""
    certificate, key = str(folder / "node.crt"), str(folder / "node.key")
    request = "req -config /dev/null -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=campaign"
    call("openssl", *request.split(), "-out", certificate, "-keyout", key)
    return [certificate, key, certificate]


def make_hub() -> None:
    """The servers listen on 127.0.0.1 alone, so that address is routed, and the hosts are at 127.0.1.N.

    Without a hardware address of its own, the bridge would change it as hosts are added.
    """
    call("sh", "-c", _ROUTE_LOOPBACK)
    steps = """link set lo up
        address flush dev lo
        address add 127.0.0.1/32 dev lo scope global
        link add hub address 02:00:00:00:00:01 type bridge
        link set hub up
        address add 127.0.1.254/24 dev hub scope global"""
    call("ip", "-batch", "-", given=steps)


class Host:
    """A network namespace with a link to the hub."""

    def __init__(self, number: int) -> None:
        self.address = f"127.0.1.{number}"
        self._holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", f"{_ROUTE_LOOPBACK}; echo; exec sleep infinity"], stdout=subprocess.PIPE
        )
        assert self._holder.stdout
        self._holder.stdout.readline()
        self.enter = ["nsenter", "--net", f"--target={self._holder.pid}"]
        link = f"link add name to{number} master hub up type veth peer name uplink netns {self._holder.pid}"
        call("ip", *link.split())
        steps = f"""address add {self.address}/24 dev uplink scope global
            link set uplink up
            route add 127.0.0.1 dev uplink"""
        call(*self.enter, "ip", "-batch", "-", given=steps)

    def cut(self, ports: list[int], hooks: list[str]) -> None:
        """Drops TCP packets from or to these ports, on the way in, out or both."""
        wanted = "{" + ",".join(map(str, ports)) + "}"
        rules = f"tcp sport {wanted} drop; tcp dport {wanted} drop;"
        chains = "".join(f"chain {hook}s {{ type filter hook {hook} priority 0; {rules} }}\n" for hook in hooks)
        call(*self.enter, "nft", "-f", "-", given=f"table inet cut {{\n{chains}}}\n")

    def mend(self) -> None:
        call(*self.enter, "nft", "flush ruleset")


class Kafka:
    """`bootstrap`, `ports` and `client_flags` are for Weir. The campaign's own clients always use plain text."""

    def __init__(self, folder: Path, tls: bool) -> None:
        self._folder = folder / "kafka"
        self.command("up", "--brokers", len(BROKERS), "--port", 9092, *(["--secure"] if tls else []))
        self.plain_bootstrap = ",".join(self._addresses("address"))
        addresses = self._addresses("tls" if tls else "address")
        self.bootstrap = ",".join(addresses)
        self.ports = [int(address.split(":")[1]) for address in addresses]
        self.client_flags = ["-b", self.bootstrap]
        if tls:
            self.client_flags += ["-X", "security.protocol=SSL", "-X", f"ssl.ca.location={self._folder}/certs/ca.pem"]

    def _addresses(self, listener: str) -> list[str]:
        return [(self._folder / f"broker-{broker}/{listener}").read_text().strip() for broker in BROKERS]

    def command(self, *words: object) -> None:
        call(SCRIPTS / "kafka", *words, "--dir", self._folder)

    def pid(self, broker: int) -> int:
        return int((self._folder / f"broker-{broker}/pid").read_text())

    def segment(self, broker: int, topic: str) -> Path:
        return max((self._folder / f"broker-{broker}").glob(f"**/{topic}-0/*.log"))


class Postgres:
    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self._folder = folder / name
        self.command("up")
        with (self._folder / "data/db/pg_hba.conf").open("a") as rules:
            rules.write("host all all 127.0.1.0/24 scram-sha-256\n")
        os.kill(self.pid(), signal.SIGHUP)
        address = urlsplit((self._folder / "url").read_text().strip())
        passwords = folder / "pgpass"
        passwords.touch(0o600)
        with passwords.open("a") as lines:
            lines.write(f"*:{address.port}:*:*:{address.password}\n")
        os.environ["PGPASSFILE"] = str(passwords)
        os.environ.pop("PGPASSWORD", None)  # It would go before the file.
        self.port = address.port or 0
        self.url = f"postgresql://{address.username}@{address.hostname}:{self.port}{address.path}"

    def command(self, action: str) -> None:
        # It refuses to run as root, and the namespace has no other user.
        call("unshare", "--map-user=nobody", SCRIPTS / "postgres", action, self._folder)

    def back_up(self) -> None:
        self.command("stop")
        shutil.copytree(self._folder / "data/db", self._folder / "data/backup")
        self.command("start")

    def restore(self) -> None:
        self.command("stop")
        shutil.rmtree(self._folder / "data/db")
        (self._folder / "data/backup").rename(self._folder / "data/db")
        self.command("start")

    def pid(self) -> int:
        return int((self._folder / "data/db/postmaster.pid").read_text().split()[0])
