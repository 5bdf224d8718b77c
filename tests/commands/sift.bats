#!/usr/bin/env bats
load ../common

@test "sift finds OpenCV's keypoints and descriptors" {
    golden -t 0.02 sift/features sift -t 0.12 "$DATA/photo.jpg"
    golden -t 0.02 sift/small sift "$DATA/grey.png"
    golden -t 0.02 sift/options sift -l 4 -t 0.01 -e 6 -s 1.3 "$DATA/grey.png"
    golden -t 0.02 sift/root sift -r "$DATA/grey.png"
}

@test "-n keeps the head of the list, and -z the largest" {
    gpuimg sift -N "$DATA/photo.jpg" | rows >all.txt
    gpuimg sift -N -n 40 "$DATA/photo.jpg" | rows | diff <(head -n 40 all.txt) -
    gpuimg sift -N -n 40 -z "$DATA/photo.jpg" | rows >largest.txt
    diff <(cut -d ' ' -f 3 all.txt | sort -gr | head -n 40) <(cut -d ' ' -f 3 largest.txt | sort -gr)
    [ "$(wc -l <largest.txt)" -eq 40 ]
    refuses 2 "-z" sift -z "$DATA/grey.png"
}

@test "-F colmap writes keypoints and matches as COLMAP reads them" {
    mkdir photos
    gpuimg convert -c 200x150+200+100 "$DATA/photo.jpg" -o photos/a.png
    gpuimg convert -c 200x150+216+108 "$DATA/photo.jpg" -o photos/b.png
    gpuimg sift photos/a.png -o a.txt
    gpuimg sift -F colmap photos -o features/
    gpuimg sift photos : match -a -x -t 0.8 -F colmap -o matches.txt
    [ "$(head -n 1 matches.txt)" = "a.png b.png" ]
    [ "$(head -n 1 features/a.png.txt)" = "$(rows -c a.txt) 128" ]
    in_numpy 'ours, (a, b) = np.loadtxt("a.txt"), (np.loadtxt(f"features/{n}.png.txt", skiprows=1) for n in "ab")
near(a, np.c_[ours[:, :2] + 0.5, ours[:, 2] / 2, np.radians(ours[:, 3]), ours[:, 7:]], 1e-3)
query, train = np.loadtxt("matches.txt", int, skiprows=1).T
assert len(query) > 20
near(np.median(a[query, :2] - b[train, :2], 0), [16, 8], 0.01)'
    mv photos/b.png "photos/b c.png"
    run -1 gpuimg match -a -d sift -F colmap photos -o blank.txt
    [[ $output == *"b c.png"* ]]
}

@test "match -w takes only near neighbours" {
    for name in a b c d; do cp "$DATA/grey.png" $name.png; done
    [ "$(gpuimg match -a -w 2 -d sift {a,b,c,d}.png | cut -f 3,4 | tr -d '\t.png' | paste -sd ' ')" = "ab ac bc bd cd" ]
}

@test "match -H finds a sharp query that is a quarter of its size in the scene, and no unrelated one" {
    local detector
    gpuimg convert -r 25% "$DATA/photo.jpg" : convert -s -r 400x300 -f pad -o scene.png
    for detector in orb sift; do
        gpuimg match -H -d $detector "$DATA/photo.jpg" scene.png "$DATA/scenes/spiral.png" | grep '^# homography' >fits.txt
        [ "$(tail -n 1 fits.txt)" = "# homography 1 none" ]
        in_numpy 'near(np.array(open("fits.txt").readline().split()[3:], float)[[0, 4]], [0.25, 0.25], 0.02)'
    done
}

@test "match -H finds a picture that is seen from far aside, with keypoints that are numbered after its own" {
    local own
    gpuimg filter gaussian -w 5 "$DATA/photo.jpg" : warp -m 0.55,0.36,10,0.25,0.52,10,0,0,1 -s 520x370 -o aside.png
    gpuimg sift "$DATA/photo.jpg" -o own.txt
    own=$(rows -c own.txt)
    gpuimg match -H -d sift -t 0.8 own.txt aside.png | grep -x '# homography 0 none'
    gpuimg match -H -d sift -t 0.8 "$DATA/photo.jpg" aside.png "$DATA/scenes/chessboard.png" >result.txt
    grep -x '# homography 1 none' result.txt
    in_numpy 'truth = np.array([[0.55, 0.36, 10], [0.25, 0.52, 10], [0, 0, 1]])
h = np.reshape([line.split()[3:] for line in open("result.txt") if line.startswith("# homography 0")], (3, 3))
corners = np.array([[0, 639, 639, 0], [0, 0, 359, 359], [1, 1, 1, 1]])
got, found = h.astype(float) @ corners, np.loadtxt("result.txt")
near(got / got[2], truth @ corners, 2)
near(found[:, 4:6] @ truth[:2, :2].T + 10, found[:, 6:], 4)
assert len(found) > 30 and found[:, 0].min() >= int(args[0])' "$own"
}
