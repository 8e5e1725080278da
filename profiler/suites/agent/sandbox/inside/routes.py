"""`routes.py USER_FD NET_FD NETWORK...` makes these networks unreachable in a sandbox's network namespace."""

import ctypes
import fcntl
import ipaddress
import os
import socket
import struct
import sys

_SIOCADDRT, _RTF_UP, _RTF_REJECT = 0x890B, 0x1, 0x200
_RTENTRY_BYTES = 128


def _address(address: ipaddress.IPv4Address) -> bytes:
    return struct.pack("HH4s8x", socket.AF_INET, 0, address.packed)


def main(user: str, net: str, *networks: str) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    for namespace in (user, net):
        if libc.setns(int(namespace), 0):
            sys.exit(os.strerror(ctypes.get_errno()))
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        for network in map(ipaddress.IPv4Network, networks):
            parts = (_address(network.network_address), b"", _address(network.netmask))
            route = struct.pack("L16s16s16sH", 0, *parts, _RTF_UP | _RTF_REJECT)
            fcntl.ioctl(control, _SIOCADDRT, route.ljust(_RTENTRY_BYTES, b"\0"))


if __name__ == "__main__":
    main(*sys.argv[1:])
