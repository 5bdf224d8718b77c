#!/usr/bin/env bats
# register -m, -t and -s, and warp -r.
load ../common
load motion

@test "-m rigid finds any turn of a star field, and is not held by hot pixels" {
    sky frames 0 2.5 -40 170
    gpuimg register -m rigid frames >rows.txt
    in_numpy 'for row, degrees in zip(np.loadtxt("rows.txt", usecols=range(10)), (2.5, -40, 170), strict=True):
    near(np.degrees(np.arctan2(row[3], row[0])), degrees, 0.03)
    near(row[:9].reshape(3, 3) @ [119.5, 89.5, 1], [119.5, 89.5, 1], 0.1)'
}

@test "-m shift measures a smooth picture, where phase correlation does not" {
    in_numpy 'y, x = np.mgrid[:200, :200]
for name, dx, dy in ("a", 0, 0), ("b", 3.3, -2.6):
    np.save(name, (30000 + 9000 * np.sin((x - dx) / 19) * np.cos((y - dy) / 23) + 50 * (x - dx)).astype("u2"))'
    gpuimg register -m shift a.npy b.npy >row.txt
    in_numpy 'near(np.loadtxt("row.txt", usecols=range(3)), [3.3, -2.6, 1], 0.02)'
}

@test "-m similarity and homography recover the matrix that moved a photograph" {
    local job
    gpuimg convert -c 300x220+170+100 "$DATA/photo.jpg" -o a.png
    for job in similarity:1.2,-0.3,-170,0.3,1.2,-210,0,0,1 homography:1.02,0.03,-176,-0.01,0.97,-92,0.00004,-0.00003,1; do
        gpuimg warp -i cubic -s 300x220 -m "${job#*:}" "$DATA/photo.jpg" -o b.png
        gpuimg register -m "${job%:*}" a.png b.png >row.txt
        in_numpy 'corners = np.array([[0, 299, 0, 299], [0, 0, 219, 219], [1, 1, 1, 1]])
got = np.loadtxt("row.txt", usecols=range(9)).reshape(3, 3) @ corners
want = np.reshape(eval(args[0]), (3, 3)) @ (corners + [[170], [100], [0]])
near(got / got[2], want / want[2], 0.25)' "${job#*:}"
    done
}

@test "-t names a frame that fits nothing, and leaves it out" {
    sky frames 0 1 2
    npy frames/1.npy u2 'np.random.default_rng(1).integers(999, size=(180, 240))'
    run -0 gpuimg register -m rigid -t 0.5 -a frames -o out/
    [[ $output == *frames/1.npy*"left out"* ]]
    [ "$(echo out/*)" = "out/0.npy out/2.npy" ]
}

@test "-s takes the shake out of a video, and leaves its pan" {
    shaky frames/
    gpuimg register -m shift -p -a -s 9 -j 3 frames : convert -c 200x120 | gpuimg register -m shift -p >rows.txt
    is_steady rows.txt
    refuses 2 "-s: goes with -p and -a" register -s 9 frames
}

@test "-s can be followed by a stage that also takes the frames in order" {
    local threads
    shaky frames/
    gpuimg register -m shift -p -a -s 9 -F npy frames -o steady/
    gpuimg stack mean steady -o want.npy
    for threads in 1 3; do
        timeout 60 gpuimg register -m shift -p -a -s 9 -j "$threads" frames : stack mean -o mean.npy
        gpuimg compare want.npy mean.npy
        timeout 60 gpuimg register -m shift -p -a -s 9 -j "$threads" frames : convert -c 200x120 : \
            register -m shift -p >rows.txt
        is_steady rows.txt
    done
}

@test "warp -r turns clockwise, and -s auto holds the whole result" {
    npy a.npy u1 'np.arange(12).reshape(3, 4)'
    gpuimg warp -r 90 -s auto a.npy -o b.npy
    in_numpy 'equal(np.load("b.npy"), np.rot90(np.load("a.npy"), -1))'
    [[ $(gpuimg warp -r 30 -s auto "$DATA/grey.png" | gpuimg info) == "116 104 "* ]]
}
