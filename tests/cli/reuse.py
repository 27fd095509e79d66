"""reuse.py BUILD COMMAND...: a compiler launcher that takes the objects of the folder BUILD.

The tests that build pk2cpp in another way are about its rules, and need not compile it again.
"""

import os
import shutil
import sys

build, *command = sys.argv[1:]
output = command[command.index("-o") + 1]
built = os.path.join(build, output.removeprefix("pk2cpp/"))
if not os.path.exists(built) or "build_info" in output:
    os.execvp(command[0], command)
shutil.copy(built, output)
with open(command[command.index("-MF") + 1], "w") as depfile:
    depfile.write(f"{output}:\n")
