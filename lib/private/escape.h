/* Names as rows and messages print them. This header is not installed. */
#ifndef GI_PRIVATE_ESCAPE_H
#define GI_PRIVATE_ESCAPE_H

#include <stddef.h>

/* Copies `size` bytes, with each control character as an escape such as \n or \x1b, and returns the end of the copy.
 * `to` needs room for four bytes for each, and one more. */
char *gi_print_escaped(char *to, const char *text, size_t size);

#endif
