"""usage: sweep.py FAULT ARG...

Runs `gpuimg ARG...` with the fault at its first chance, then at its second, and so on until a run meets none. FAULT is
a setting of faults.h, or SIGKILL for kills at seeded random moments. Inputs lie in in/, and outputs go to stdout or
under out/. Whatever a run writes must be what an unbroken run writes. Prints the number of faults.
"""

import itertools
import os
import random
import re
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

ANNOUNCEMENT = "fault injected\n"
KILLS = 25
TIMEOUT = 120
CAUSES = {
    "FAIL_ALLOCATION": "memory",
    "FAIL_ALLOCATIONS": "memory",
    "FAIL_WRITE": "No space left",
    "FAIL_CLOSE": "quota",
    "FAIL_GPU_ALLOCATION": "memory|MiB",
    "FAIL_GPU_CALL": r"\Agpuimg: gpu:\d+: the GPU failed[^\n]*\n\Z",
}


def outputs():
    return {str(path): path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def start_afresh():
    shutil.rmtree("out", ignore_errors=True)
    os.mkdir("out")


def run(program, arguments, **faults):
    done = subprocess.run(
        [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, env=os.environ | faults, timeout=TIMEOUT
    )
    done.stderr = done.stderr.decode()
    return done


def separate_runs(fault, arguments):
    for number in itertools.count(1):
        start_afresh()
        yield run("gpuimg-faulty", arguments, **{fault: str(number)})


def forked_runs(fault, arguments):
    """The same runs from one process, for the faults that have hundreds of chances. See repeat.c."""
    ours, theirs = socket.socketpair()
    with theirs:
        parent = subprocess.Popen(
            ["gpuimg-faulty", *arguments],
            bufsize=0,
            stdin=theirs,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {fault: "1", "FORK_RUNS": "1"},
            start_new_session=True,
        )
    try:
        for number in itertools.count(1):
            start_afresh()
            ours.send(struct.pack("l", number))
            written = {parent.stdout: b"", parent.stderr: b""}
            # The run is over when its status has come and the pipes are empty.
            # select looks at `ours` first, since that has the lowest number.
            while (ready := select.select([ours, *written], [], [], TIMEOUT)[0]) != [ours]:
                assert ready, f"{fault}={number}: the run does not end"
                pipe = next(stream for stream in ready if stream is not ours)
                data = pipe.read(1 << 16)
                assert data, f"gpuimg-faulty has ended: {written[parent.stderr]}"
                written[pipe] += data
            status = os.waitstatus_to_exitcode(*struct.unpack("i", ours.recv(4)))
            yield subprocess.CompletedProcess(
                arguments, status, written[parent.stdout], written[parent.stderr].decode()
            )
    finally:
        os.killpg(parent.pid, signal.SIGKILL)
        parent.wait()


class Job:
    def __init__(self, arguments):
        self.arguments = arguments
        self.resumed = set()
        start_afresh()
        start = time.monotonic()
        self.unbroken = run("gpuimg", arguments)
        self.seconds = time.monotonic() - start
        self.files = outputs()
        assert self.unbroken.returncode == 0, self.unbroken.stderr
        assert self.files or self.unbroken.stdout

    def check_files(self, may_have_hidden=False):
        for name, content in outputs().items():
            if not (may_have_hidden and Path(name).name.startswith(".")):
                assert name in self.files, f"{name} is left behind"
                assert content == self.files[name], f"{name} is wrong"

    def check_whole(self, done):
        assert done.returncode == 0, f"status {done.returncode}: {done.stderr}"
        self.check_files()
        assert outputs().keys() == self.files.keys(), "outputs are missing"
        assert done.stdout == self.unbroken.stdout, "stdout is wrong"

    def check_broken(self, fault, done):
        assert done.returncode == (-signal.SIGKILL if fault == "KILL_AT_WRITE" else 1)
        self.check_files(may_have_hidden=fault == "KILL_AT_WRITE")
        if fault in CAUSES:
            assert re.search(CAUSES[fault], done.stderr), "the cause is not given"
            assert "damaged" not in done.stderr, "a sound file is blamed"
        if "-U" in self.arguments:
            self.check_resuming()

    def check_resuming(self):
        """Most faults leave what an earlier one left, and one resumption serves for them all."""
        left = frozenset((path, path.is_file() and path.read_bytes()) for path in Path("out").rglob("*"))
        if left not in self.resumed:
            self.resumed.add(left)
            self.check_whole(run("gpuimg", self.arguments))

    def sweep(self, fault):
        runs = forked_runs if fault.startswith("FAIL_ALLOCATION") else separate_runs
        for number, done in enumerate(runs(fault, self.arguments), 1):
            struck = ANNOUNCEMENT in done.stderr
            done.stderr = done.stderr.replace(ANNOUNCEMENT, "")
            try:
                if struck and done.returncode:
                    self.check_broken(fault, done)
                else:
                    self.check_whole(done)
            except AssertionError as error:
                sys.exit(f"{fault}={number}: status {done.returncode}: {error}\n{done.stderr}")
            if not struck:
                break
        return number - 1

    def kill_repeatedly(self):
        """Each run resumes the one before, and a job that gets done starts over."""
        moments = random.Random(1)
        kills = 0
        start_afresh()
        while kills < KILLS:
            with subprocess.Popen(["gpuimg", *self.arguments]) as process:
                time.sleep(moments.uniform(0, self.seconds / 2))
                process.kill()
            self.check_files(may_have_hidden=process.returncode != 0)
            if process.returncode == 0:
                assert outputs().keys() == self.files.keys(), "outputs are missing"
                start_afresh()
            kills += process.returncode != 0
        self.check_whole(run("gpuimg", self.arguments))
        return kills


def main(fault, *arguments):
    job = Job(arguments)
    count = job.kill_repeatedly() if fault == "SIGKILL" else job.sweep(fault)
    assert count, "the fault never struck"
    print(f"# {count} of {fault}: gpuimg {' '.join(arguments)}")


main(*sys.argv[1:])
