"""`client.py ADDRESS -m MODULE …` stands for `python -m MODULE …`, which runs in `server.py`."""

import json
import os
import socket
import sys
from contextlib import suppress

files = []
for number in range(256):
    with suppress(OSError):
        files += [number] * os.get_inheritable(number)
link = socket.socket(socket.AF_UNIX)
link.connect(sys.argv[1])
socket.send_fds(link, [b"."], files)
call = [sys.argv[3:], os.path.realpath("."), dict(os.environ), files, os.getppid()]
link.sendall(json.dumps(call).encode() + b"\n")
for number in files:
    os.close(number)
status = int(link.recv(16))
if status < 0:
    os.kill(os.getpid(), -status)
os._exit(status)
