import os
import subprocess
import sys

import pytest

from tests.api.rigs import capped

SHORT_OF_DESCRIPTORS = """
import asyncio, os, sys, time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fitline.runtime.scratch import scratch_folder

class Late(ThreadPoolExecutor):
    def submit(self, work, *arguments):
        return super().submit(lambda: time.sleep(0.05) or work(*arguments))

async def main(spare):
    asyncio.get_running_loop().set_default_executor(Late())
    async with scratch_folder() as folder:
        for number in range(200):
            (folder / str(number)).touch()
        taken = []
        with suppress(OSError):
            while True:
                taken.append(os.dup(0))
        for descriptor in taken[:spare]:
            os.close(descriptor)

asyncio.run(main(int(sys.argv[1])))
"""


@pytest.mark.parametrize("spare", [5, 16, 100])
def test_a_folder_goes_even_when_descriptors_are_short(tmp_path, spare):
    command = [*capped(NOFILE=256), sys.executable, "-c", SHORT_OF_DESCRIPTORS, str(spare)]
    subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path)}, check=True)
    assert not any(tmp_path.iterdir())
