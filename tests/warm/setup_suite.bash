# For bats's --setup-suite-file: starts the server behind `warm_python`. Should that fail, the tests are only slower.

setup_suite() {
    export WARM_SOCKET=$BATS_SUITE_TMPDIR/python
    PATH=$BUILD:$PATH python3 "${BASH_SOURCE[0]%/*}/server.py" "$WARM_SOCKET" || true
}

teardown_suite() {
    rm -f "$WARM_SOCKET"
}
