"""A user's HTTPS proxy on loopback, behind which every host is one local server."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

from profiler.suites.agent.certificates import CertificateAuthority


@contextmanager
def https_proxy(port, folder):
    """Yields the variables that lead through it, and the hosts that it was asked for."""
    authority, hosts = CertificateAuthority(), []

    class Tunnel(socketserver.StreamRequestHandler):
        def handle(self):
            hosts.append(self.rfile.readline().split()[1].decode().rpartition(":")[0])
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
                client = authority.issue_context(hosts[-1]).wrap_socket(self.connection, server_side=True)
                other = {client: server, server: client}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                    other[ready].sendall(data)

    (folder / "proxy.pem").write_bytes(authority.certificate)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield (
            {"HTTPS_PROXY": f"http://127.0.0.1:{proxy.server_address[1]}", "SSL_CERT_FILE": str(folder / "proxy.pem")},
            hosts,
        )
        proxy.shutdown()
