"""This is the gateway's shell. `shell.py SOCKET ARGUMENTS...` has the command server run them on the same streams."""

import marshal
import os
import socket
import sys


def main(address: str, arguments: list[str]) -> int:
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"."], [0, 1, 2])
        request = marshal.dumps((arguments, os.getcwd(), dict(os.environ)))
        server.sendall(len(request).to_bytes(4, "big") + request)
        return (server.recv(1) or b"\x89")[0]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
