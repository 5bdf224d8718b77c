# Loaded by every .bats file. The tests run on the device that GPUIMG_DEVICE names, and on the CPU by default.
bats_require_minimum_version 1.7.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$(cd "$ROOT" && cd "${BUILD:-build}" && pwd)
export ROOT BUILD
export PATH="$BUILD:$PATH"
export DATA="$ROOT/tests/data"
export GOLDEN="$ROOT/tests/golden"
export GPUIMG_DEVICE="${GPUIMG_DEVICE:-cpu}"
# shellcheck disable=SC2034 # the tests use it
BORDERS=(reflect101 reflect replicate wrap constant)

# Not $BATS_TEST_TMPDIR itself, where bats keeps files of its own.
enter_scratch() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

setup() {
    enter_scratch
}

# Runs gpuimg only to learn how it was built, which check-oracles does not count as testing it.
probe() {
    IS_PROBE=1 gpuimg "$@"
}

skip_without_fft() {
    if [[ $GPUIMG_DEVICE == cpu && $(probe fft "$DATA/tiny/1x1.npy" 2>&1 >/dev/null) == *"no FFT"* ]]; then
        skip "built with FFTW=no"
    fi
}

# As python3, but under `make test` numpy is already loaded. The program is then not this shell's child: it has only
# stdin, stdout and stderr of the open files, and none of the limits. So one that starts gpuimg needs python3 itself.
warm_python() {
    if [[ -S ${WARM_SOCKET:-} ]]; then
        python3 -IS "$ROOT/tests/warm/client.py" "$WARM_SOCKET" "$@"
    else
        python3 "$@"
    fi
}

# golden [-t LEVELS] NAME ARG...: `gpuimg ARG...` gives the images of golden/NAME.npz, in order, shape and type.
# Without -t the samples are equal; with it, integers are within LEVELS and floats within their rounding error.
# Keypoints are at the same positions, or within LEVELS pixels; match.py says how near their other columns must be.
golden() {
    local tolerance=()
    if [[ $1 == -t ]]; then
        tolerance=(-t "$2")
        shift 2
    fi
    gpuimg "${@:2}" -F npy >result.npy
    warm_python "$GOLDEN/match.py" "${tolerance[@]}" "$GOLDEN/$1.npz" result.npy
}

# matches_golden [-t LEVELS] NAME: as `golden`, for the NPY files on stdin.
matches_golden() {
    cat >result.npy
    warm_python "$GOLDEN/match.py" "${@:1:$#-1}" "$GOLDEN/${*: -1}.npz" result.npy
}

# band FILE TOP: four rows of a picture 13 pixels wide. Its bands serve as operands and frames of one type.
band() {
    gpuimg convert -D cpu -c "13x4+0+$2" "$1"
}

# npy FILE TYPE VALUES: writes an array of numpy's TYPE. VALUES is a Python expression for one row, or for the rows.
npy() {
    warm_python -c "import numpy as np; from math import inf, nan; np.save('$1', np.atleast_2d(np.array($3, '$2')))"
}

# in_numpy SCRIPT [ARG...]: runs Python with `np`, `args`, `load` for an NPY file as rows, columns and channels, and
# the assertions `equal(got, want)` and `near(got, want, tolerance)`.
in_numpy() {
    warm_python -c 'import sys, numpy as np
args, load = sys.argv[1:], lambda path: np.atleast_3d(np.load(path))
def near(got, want, tolerance):
    assert np.shape(got) == np.shape(want), (np.shape(got), np.shape(want))
    np.testing.assert_allclose(np.asarray(got, float), want, 0, tolerance)
equal = lambda got, want: near(got, want, 0)
'"$1" "${@:2}"
}

# refuses STATUS TEXT ARG...: `gpuimg ARG...` exits with STATUS, says TEXT on stderr and writes nothing to stdout.
refuses() {
    local status=0
    gpuimg "${@:3}" </dev/null >refusal.out 2>refusal.err || status=$?
    cat refusal.err
    [ "$status" -eq "$1" ]
    [[ $(<refusal.err) == "gpuimg: "*"$2"* ]]
    [ ! -s refusal.out ]
}

# Waits, for half a minute at most, until a pattern matches a file that is not empty.
await() {
    local path
    for _ in {1..600}; do
        path=$(compgen -G "$1") && [ -s "$path" ] && return
        sleep 0.05
    done
    return 1
}

# on_terminal SCRIPT: prints what SCRIPT shows when its stdout and stderr are a terminal.
on_terminal() {
    python3 -c 'import pty, sys; pty.spawn(["bash", "-c", sys.argv[1]])' "$1" </dev/null
}

# rows [GREP_OPTION...] [FILE]: a keypoint file without its header.
rows() {
    grep -v '^#' "$@"
}

# A build made with SURF=no takes the command as bad usage.
has_surf() {
    local status=0
    probe surf -D cpu "$DATA/tiny/1x1.npy" &>/dev/null || status=$?
    [ "$status" -ne 2 ]
}

# A machine that is borrowed for its GPU may lack what scripts/deps installs.
needs_program() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

is_sanitized() {
    grep -qs -e -fsanitize "$BUILD/flags"
}

# needs_namespace OPTION...
needs_namespace() {
    unshare --map-root-user "$@" true 2>/dev/null || skip "cannot unshare $*"
}

needs_surf() {
    has_surf || skip "built with SURF=no"
}
