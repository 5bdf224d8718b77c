/* Pointwise work in floats, between any two types. Bound by memory; a thread takes four samples. */
#pragma once

#include "common.cuh"

template <class Real, class Formula>
static __global__ void map_samples(Formula formula, Cells cells, gpuimg_image in, gpuimg_image out)
{
    int i, y;
    if (!cells.locate(i, y))
        return;
    Vector<Real, 4> values = load4<Real>(in, i, y);
    for (Real &value : values.at)
        value = formula(value);
    store4(out, i, y, values);
}

/* `formula` takes a float or a double, whichever is the images' gi_work_type. */
template <class Formula>
int map(gpuimg_ctx *cx, Formula formula, const gpuimg_image &in, const gpuimg_image &out)
{
    Cells cells = {GI_DIV_UP(gi_row_samples(&in), 4), in.height};
    bool narrow = gi_work_type(in.type, out.type) == GPUIMG_F32;
    return launch(cx, narrow ? map_samples<float, Formula> : map_samples<double, Formula>, cells.grid(), formula, cells,
                  in, out);
}
