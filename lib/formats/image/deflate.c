/* Checksums and inflation: libdeflate's, which are several times faster, or zlib's in a build without it. */
#include "formats/formats.h"

#ifdef GI_LIBDEFLATE
#include <libdeflate.h>

uint32_t gi_crc32(uint32_t crc, const void *data, size_t size)
{
    return libdeflate_crc32(crc, data, size);
}

uint32_t gi_adler32(uint32_t sum, const void *data, size_t size)
{
    return libdeflate_adler32(sum, data, size);
}

bool gi_inflate(gpuimg_bytes stream, void *to, size_t size)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t used;
    bool inflated =
        inflater && !libdeflate_zlib_decompress_ex(inflater, stream.data, stream.size, to, size, &used, NULL);
    libdeflate_free_decompressor(inflater);
    return inflated && used == stream.size;
}

#else
#include <zlib.h>

uint32_t gi_crc32(uint32_t crc, const void *data, size_t size)
{
    return (uint32_t)crc32_z(crc, data, size);
}

uint32_t gi_adler32(uint32_t sum, const void *data, size_t size)
{
    return (uint32_t)adler32_z(sum, data, size);
}

bool gi_inflate(gpuimg_bytes stream, void *to, size_t size)
{
    uLong made = size, used = stream.size;
    return uncompress2(to, &made, stream.data, &used) == Z_OK && made == size && used == stream.size;
}
#endif
