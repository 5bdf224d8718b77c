"""Run a command while this process holds all but some of GPU 0's memory: hog.py FREE_MIB COMMAND..."""

import ctypes
import subprocess
import sys

MIB = 1 << 20
GRAIN = 2 * MIB  # of the driver's allocations


def require(status: int) -> None:
    if status:
        sys.exit(f"hog.py: CUDA error {status}")


def main() -> None:
    cuda = ctypes.CDLL("libcuda.so.1")
    context, free, total = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()
    require(cuda.cuInit(0))
    require(cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0))
    require(cuda.cuCtxSetCurrent(context))
    require(cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)))
    size = (free.value - int(sys.argv[1]) * MIB) // GRAIN * GRAIN
    if size > 0:
        require(cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(size)))
    sys.exit(subprocess.run(sys.argv[2:], check=False).returncode)


if __name__ == "__main__":
    main()
