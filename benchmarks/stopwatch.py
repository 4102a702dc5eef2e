"""Run a shell line, and print its seconds and the peak bytes of its largest process.

A child's peak starts at that of its parent, which is why this small process stands between.
"""

import os
import sys
import time

SILENT = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]

start = time.perf_counter()
child = os.posix_spawnp("sh", ["sh", "-c", sys.argv[1]], os.environ, file_actions=SILENT)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
