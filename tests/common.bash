# Loaded by every .bats file. The tests run on the device that GPUIMG_DEVICE names, and on the CPU by default.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$(cd "$ROOT" && cd "${BUILD:-build}" && pwd)
export ROOT BUILD
export PATH="$BUILD:$PATH"
export DATA="$ROOT/tests/data"
export GOLDEN="$ROOT/tests/golden"
export GPUIMG_DEVICE="${GPUIMG_DEVICE:-cpu}"

# Not $BATS_TEST_TMPDIR itself, where bats keeps files of its own.
setup() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}
