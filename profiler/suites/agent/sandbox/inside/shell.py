"""The gateway's shell: `shell.py SOCKET ARGUMENTS...` has the attempt's cell run them, on the same three streams."""

import marshal
import os
import socket
import sys


def main(address: str, arguments: list[str]) -> int:
    with socket.socket(socket.AF_UNIX) as cell:
        cell.connect(address)
        socket.send_fds(cell, [b"."], [0, 1, 2])
        request = marshal.dumps((arguments, os.getcwd(), dict(os.environ)))
        cell.sendall(len(request).to_bytes(4, "big") + request)
        return (cell.recv(1) or b"\x89")[0]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
