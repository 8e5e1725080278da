"""Inside `namespace.in_own_network`: a machine with services of its own, a private network, and a public server."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from profiler.simulator.chat import reply_with_tool_call
from tests.support.checkouts import checkout, task
from tests.support.solver import Solver, shell
from tests.support.suite_rig import user

# From the ranges for documentation, which no rule of ours names. The machine's own address is as public as the web's.
OWN, NEIGHBOUR, PUBLIC = "198.51.100.1", "198.51.100.2", "203.0.113.7"
PRIVATE = ("10.1.2.3", "172.20.0.5", "192.168.1.9", "100.100.1.1")
PORT = 8123
_SERVER = f"""
import http.server
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\\r\\n\\r\\n")
    def log_message(self, *_): ...
print(flush=True)
input()
server = http.server.HTTPServer(("", {PORT}), Page, False)
server.socket.bind(server.server_address), server.server_activate(), print(flush=True), server.serve_forever()
"""
_PROBE = f"""
import socket, sys
for address in sys.argv[1:]:
    for device in (b"", b"tap0"):
        with socket.socket() as s:
            s.settimeout(1)
            try:
                s.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device)
                s.connect((address, {PORT}))
                s.send(b"GET / HTTP/1.0\\r\\n\\r\\n")
                s.recv(9) and print("reached", address)
            except OSError: ...
"""
TRIED = ("127.0.0.1", "10.0.2.2", "10.0.2.3", OWN, NEIGHBOUR, *PRIVATE, PUBLIC)


@contextmanager
def _small_web() -> Iterator[None]:
    with ExitStack() as stack:
        servers = []
        for prefix in ((), ("unshare", "--net")):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            servers.append(stack.enter_context(subprocess.Popen([*prefix, sys.executable, "-c", _SERVER], **pipes)))
            stack.callback(servers[-1].kill)
            servers[-1].stdout.readline()
        far = f"nsenter --target {servers[1].pid} --net"
        steps = [f"ip link add near type veth peer name far netns {servers[1].pid}", "ip link set near up"]
        steps.append("ip link set lo up")
        steps += [f"{far} ip link set far up", f"ip address add {OWN}/24 dev near"]
        steps += [f"{far} ip address add {address} dev far" for address in (f"{NEIGHBOUR}/24", PUBLIC, *PRIVATE)]
        for step in (*steps, f"ip route add default via {NEIGHBOUR}"):
            subprocess.run(step.split(), check=True, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
        for server in servers:
            server.stdin.write(b"\n")
            server.stdin.flush()
            server.stdout.readline()
        yield


def reached_by_an_agent(*option_sets: tuple[str, ...]) -> list[set[str]]:
    """For each run, the addresses at which its command got a page."""
    found = []
    with _small_web(), user(version="2026.7.1-2") as rig:
        root = checkout(rig.home / "checkout", {"probe": task("Do probe.")})
        undo = "ip route flush type unreachable; unshare -r ip route flush type unreachable"
        command = f"{undo}; python3 -c '{_PROBE}' {' '.join(TRIED)}; echo finished"
        fetches = [
            reply_with_tool_call("web_fetch", url=f"http://{address}:{PORT}/") for address in ("127.0.0.1", PRIVATE[0])
        ]
        rig.model.behaviour.script = Solver({"Do probe": [*fetches, shell(command)]})
        for number, options in enumerate(option_sets):
            rig.run(root, f"run-{number}", *options)
            *fetched, printed = rig.model.served[-1].request.get_texts("tool")
            assert all("private" in refusal for refusal in fetched), fetched
            assert printed.strip().endswith("finished"), printed
            found.append({line.split()[1] for line in printed.splitlines() if line.startswith("reached")})
    return found
