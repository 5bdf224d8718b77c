"""usage: client.py SOCKET PYTHON_ARGUMENT...

Has server.py run a program with this process's streams, directory and environment, and exits as that does.
It imports only what Python has built in, since the module `socket` alone would double its time.
"""

import _socket
import marshal
import os
import sys

server = _socket.socket(_socket.AF_UNIX)
server.connect(sys.argv[1])
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
server.sendall(marshal.dumps((os.getcwd(), dict(os.environ), sys.argv[2:])))
server.shutdown(_socket.SHUT_WR)
status = server.recv(1)
sys.exit(status[0] if status else "the program ended without a status")
