# Kernels and keypoints as files, and keypoints as drawings.
load ../common

# Files of version 1 must always open: never change these two.
TEXT=$DATA/keypoints/version-1.txt
RECORDS=$DATA/keypoints/version-1.npy

# bad_kernel MESSAGE TEXT: the kernel in TEXT, with its escapes expanded, is refused.
bad_kernel() {
    printf '%b' "$2" >kernel.txt
    refuses 1 "$1" filter kernel -k kernel.txt "$DATA/grey.png"
    [[ $(<refusal.err) == *kernel.txt* ]]
}

# bad_keypoints MESSAGE OLD NEW: the text file is refused with OLD replaced by NEW.
bad_keypoints() {
    local text
    text=$(<"$TEXT")
    echo "${text/"$2"/"$3"}" >bad.txt
    refuses 2 "bad.txt: $1" compare bad.txt "$TEXT"
}

@test "a kernel means the same however an editor, a spreadsheet or numpy saved it" {
    warm_python -c "
import numpy as np
np.save('dot.npy', np.pad(np.ones((1, 1)), 1))"
    local text
    for text in \
        '0.5 -1 2\n0 0.1 1e-30\n3 4 5' \
        '\xef\xbb\xbf0.5,-1,2,,\r\n,,,,\r\n0,0.1,1E-30,,\r\n3,4,5,,\r\n' \
        '# σ = 1,5\n\n  .5 ; -1. ; +2 # 7, 8\n \t\n0;.1;1e-30\n3;4;5\n' \
        '5.000000000000000000e-01\t-1\t2\r0\t1.000000000000000056e-01\t1e-30\r3\t4\t5\r'; do
        printf '%b' "$text" >kernel.txt
        gpuimg filter kernel -k kernel.txt -b constant dot.npy -o out.npy
        warm_python -c "
import numpy as np
assert np.load('out.npy')[::-1, ::-1].tolist() == [[0.5, -1, 2], [0, 0.1, 1e-30], [3, 4, 5]]"
    done
}

@test "a fault in a kernel is reported with its line" {
    bad_kernel 'line 5 has 2 numbers and the first row has 3' '# sharpen\r\n\r\n1 2 3\r\n# middle\r\n4 5\r\n'
    bad_kernel 'line 2 mixes separators, or has decimal commas' '# blur\n0,25 0,5\n'
    bad_kernel 'line 1 mixes separators' '0,25;0,5\n'
    bad_kernel 'line 2, column 2: the cell is empty' '1,2\n4,,6\n'
    bad_kernel "line 2, column 2: '5-6' is not a number" '1 2 3\n4 5-6\n'
    bad_kernel "line 1, column 1: 'nan' is not a number" 'nan\n'
    bad_kernel "line 2, column 1: '#DIV/0!' is not a number" '1,2\n#DIV/0!,4\n'
    bad_kernel "line 1, column 2: '1e999' is too large" '1 1e999\n'
    bad_kernel 'line 1, column 1: the byte 0xe2 is no part of a number' '\xe2\x88\x921\n'
    bad_kernel 'line 1, column 2: the byte 0x00' '1 2\0 3\n'
    bad_kernel 'the kernel has no numbers' '# to do\n\n'
}

@test "a kernel may have 4095 rows or columns, and no more" {
    local row column
    row=$(printf '0 %.0s' {1..2047})
    column=$(printf '0\\n%.0s' {1..2047})
    echo "${row}1 $row" >row.txt
    printf '%b' "${column}1\n$column" >column.txt
    gpuimg filter kernel -k row.txt "$DATA/tiny/5x3.npy" : filter kernel -k column.txt -o out.npy
    gpuimg compare out.npy "$DATA/tiny/5x3.npy"
    bad_kernel 'line 1: the kernel has more than 4095 columns' "${row}1 1 $row"
    bad_kernel 'line 4096: the kernel has more than 4095 rows' "${column}1\n1\n$column"
}

@test "keypoint files of version 1 open, as text and as NPY" {
    [ "$(gpuimg compare "$TEXT" "$RECORDS")" = 1 ]
}

@test "keypoints survive a spreadsheet and numpy.savetxt" {
    warm_python - "$TEXT" <<'END'
import sys, numpy as np
lines = open(sys.argv[1]).read().splitlines()
sheet = [line + ';' * 10 for line in lines[:3]] + [line.replace(' ', ';') for line in lines[3:]]
open('sheet.csv', 'wb').write('\r\n'.join(sheet).encode('utf-8-sig'))
np.savetxt('numpy.txt', np.loadtxt(sys.argv[1]), header='\n'.join(lines[:3]), comments='')
END
    [ "$(gpuimg compare sheet.csv "$RECORDS")" = 1 ]
    [ "$(gpuimg compare numpy.txt "$RECORDS")" = 1 ]
}

@test "a fault in a keypoint file is reported with its line" {
    bad_keypoints 'line 1: the keypoint file is not of version 1' 'keypoints 1' 'keypoints 2'
    bad_keypoints 'line 2: the descriptor is of an unknown kind' u8x4 f16x4
    bad_keypoints 'line 4 has 11 numbers where the header calls for 71' u8x4 f32x64
    bad_keypoints 'line 5 has more than 11 numbers' ' 1 64' ' 1 64 1'
    bad_keypoints 'line 5 mixes separators' 80.75 80,75
    bad_keypoints 'line 5, column 2: the y cannot be 1e+39' 80.75 1e39
    bad_keypoints 'line 4, column 10: the descriptor cannot be 256' ' 17 ' ' 256 '
    bad_keypoints 'line 4, column 10: the descriptor cannot be 1.5' ' 17 ' ' 1.5 '
}

@test "several results in one keypoint file are refused, not merged" {
    cat "$TEXT" "$TEXT" >two.txt
    cat "$RECORDS" "$RECORDS" >two.npy
    refuses 2 'two.txt: line 7: another result follows' compare two.txt "$TEXT"
    refuses 2 'two.npy: another result follows' compare two.npy "$TEXT"
}

@test "NPY keypoints may have fields of any numeric type and order, and others beside them" {
    warm_python - "$RECORDS" <<'END'
import sys, numpy as np
points = np.load(sys.argv[1])
fields = [('label', 'U3'), ('descriptor', '>i8', (4,)), ('laplacian', 'i1'), ('y', '>f8'), ('x', 'f2'),
          ('size', np.longdouble), ('angle', '>f4'), ('response', 'f8'), ('octave', '>u2')]
mixed = np.zeros(3, np.dtype(fields, align=True))
for name in points.dtype.names:
    mixed[name] = points[name]
np.save('mixed.npy', mixed)
np.save('partial.npy', points[['x', 'y']])
mixed['descriptor'][1, 0] = -2
np.save('negative.npy', mixed)
END
    head -c -1 "$RECORDS" >cut.npy
    [ "$(gpuimg compare mixed.npy "$TEXT")" = 1 ]
    refuses 2 'no number named size' compare partial.npy "$TEXT"
    refuses 2 'record 2, column 8: the descriptor cannot be -2' compare negative.npy "$TEXT"
    refuses 2 'cut short' compare cut.npy "$TEXT"
}

@test "keypoints as text are exactly those in NPY, however small or large the responses" {
    warm_python -c "
import numpy as np
noise = np.random.default_rng(1).random((64, 64))
for power in range(-9, 10):
    np.save(f'{power}.npy', (noise * 10.0**power).astype('f4'))"
    gpuimg harris -s -d 1 -o text/ ./*.npy
    gpuimg harris -s -d 1 -o records/ -F npy ./*.npy
    warm_python - <<'END'
import numpy as np
for power in range(-9, 10):
    text, records = np.loadtxt(f'text/{power}.npy.txt', dtype=str), np.load(f'records/{power}.npy.npy')
    assert len(records) > 50 and text.astype('f4').tolist() == [list(point) for point in records.tolist()]
    assert not any('.' in word for word in text.flat if float(word).is_integer())
END
}

@test "a line break in an image's name stays inside the header" {
    cp "$DATA/grey.png" $'a\n1 2\e.png'
    gpuimg harris -n 1 a*.png >points.txt
    [[ $(<points.txt) == *' image=a\n1 2\x1b.png'$'\n''# x y '* ]]
}

@test "a drawing rings each corner, bright over dark, and leaves the rest of the picture alone" {
    warm_python -c "
import numpy as np
square = np.pad(np.full((40, 40), 200, 'u1'), 20, constant_values=100)
np.save('u8.npy', square)
np.save('u16.npy', np.dstack([square] * 3).astype('u2') * 257)"
    gpuimg harris u8.npy -o points.txt -P drawn8.npy
    gpuimg harris u16.npy -o points16.txt -P drawn16.npy
    cmp drawn8.npy drawn16.npy
    warm_python - <<'END'
import numpy as np
grey, drawn, points = np.load('u8.npy'), np.load('drawn8.npy'), np.loadtxt('points.txt', dtype='f4')
assert drawn.shape == (80, 80, 3) and drawn.dtype == 'u1' and len(points) == 4
y, x = np.indices(grey.shape)
distances = [np.hypot(x - point[0], y - point[1]) for point in points]
for distance in distances:
    assert (drawn[distance == 3][:, 1] == 255).all()
    assert (drawn[distance == 4] < grey[distance == 4, None] * 0.6).all()
away = np.min(distances, axis=0) > 5
assert (drawn[away] == grey[away, None]).all()
END
}
