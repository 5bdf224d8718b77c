#include "private/escape.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Terminals also obey U+0080 to U+009F, which UTF-8 writes as two bytes. */
char *gi_print_escaped(char *to, const char *text, size_t size)
{
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == '\n' || bytes[i] == '\t' || bytes[i] == '\r')
            to = stpcpy(to, bytes[i] == '\n' ? "\\n" : bytes[i] == '\t' ? "\\t" : "\\r");
        else if (bytes[i] < ' ' || bytes[i] == 0x7F)
            to += sprintf(to, "\\x%02x", bytes[i]);
        else if (bytes[i] == 0xC2 && i + 1 < size && bytes[i + 1] >= 0x80 && bytes[i + 1] < 0xA0)
            to += sprintf(to, "\\xc2\\x%02x", bytes[++i]);
        else
            *to++ = text[i];
    return to;
}
