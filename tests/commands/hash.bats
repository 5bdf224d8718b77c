#!/usr/bin/env bats
load ../common

@test "hash gives ImageHash's phash of photographs" {
    gpuimg hash "$DATA"/{photo.jpg,grey.png} >hashes.txt
    # From ImageHash 4.3 with Pillow.
    in_numpy 'got = [int(line[:16], 16) for line in open("hashes.txt")]
assert len(got) == 2 and all(bin(a ^ b).count("1") <= 4 for a, b in zip(got, (0xc3ca9d9d8aa4e86a, 0xc3ca9d9d8aa4e86a))), got'
}

@test "hash is the signs of the lowest frequencies about their median" {
    in_numpy 'cosines = np.cos(np.pi * np.outer(np.arange(8), np.arange(32) + 0.5) / 32)
for number, picture in enumerate(np.random.default_rng(1).integers(256, size=(9, 32, 32), dtype="u1")):
    np.save(f"{number}.npy", picture)
    low = cosines @ picture @ cosines.T
    print(np.packbits(low > np.median(low)).tobytes().hex(), f"{number}.npy")' >expected
    gpuimg hash [0-8].npy | diff expected -
}

@test "hash -r lists every pair within its bits, in the inputs' order" {
    local bits
    for bits in 0 3 13; do
        in_numpy 'random = np.random.default_rng(2)
bits = random.integers(2, size=(700, 64), dtype="u1")
bits[400:] = bits[random.integers(400, size=300)] ^ (random.random((300, 64)) < random.uniform(0, 0.2, (300, 1)))
random.shuffle(bits)
open("hashes.txt", "w").writelines(f"{np.packbits(row).tobytes().hex()} a {n}\r\n" for n, row in enumerate(bits))
distances = (bits[:, None] != bits).sum(2)
for first, second in np.argwhere(np.triu(distances <= int(args[0]), 1)):
    print(distances[first, second], f"a {first}", f"a {second}", sep="\t")' $bits >expected
        [ -s expected ]
        gpuimg hash -r $bits -l hashes.txt | diff expected -
    done
}

@test "hash -l passes over a blank line, and names one that is no hash" {
    printf '0123456789abcdef a\n \t\r\n0123 b\n' >hashes.txt
    refuses 1 "hashes.txt" hash -r 2 -l hashes.txt
    grep -q 'line 3' refusal.err
}

@test "hash -l takes rows as Windows saves them" {
    printf '\xef\xbb\xbf0123456789abcdef a\r\n0123456789abcdee b\r\n' >hashes.txt
    [ "$(gpuimg hash -r 2 -l hashes.txt)" = $'1\ta\tb' ]
}
