"""A network with nothing on it but one listening socket, which the test's own process serves."""

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

UNSHARE = ("unshare", "--map-root-user", "--net")
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


class Network(NamedTuple):
    listener: socket.socket
    holder: int
    """The process that keeps the namespace open."""

    @property
    def enter(self):
        """Put before a command, it runs the command on this network."""
        return ("nsenter", f"--target={self.holder}", "--user", "--net", "--preserve-credentials")

    def processes(self):
        """Those that the test has started here, including any that have detached."""
        ours, found = os.readlink(f"/proc/{self.holder}/ns/net"), []
        for link in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.readlink(link / "ns/net") == ours and int(link.name) != self.holder:
                    found.append(int(link.name))
        return found


def can_isolate():
    try:
        return subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


@contextmanager
def private_network():
    ours, theirs = socket.socketpair()
    with theirs:
        holder = subprocess.Popen([*UNSHARE, sys.executable, "-I", __file__], stdin=theirs)
    with holder, ours:
        _, [descriptor], _, _ = socket.recv_fds(ours, 1, 1)
        with socket.socket(fileno=descriptor) as listener:
            network = Network(listener, holder.pid)
            try:
                yield network
            finally:
                for pid in network.processes():
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)


def hold():
    """Runs inside the namespace. A socket stays on its network, whichever process it is sent to."""
    with socket.socket(fileno=0) as test, socket.socket() as listener:
        fcntl.ioctl(listener, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        listener.bind(("127.0.0.1", 0))
        listener.listen(64)
        socket.send_fds(test, [b"."], [listener.fileno()])
        test.recv(1)


if __name__ == "__main__":
    hold()
