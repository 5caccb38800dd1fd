/* Making text that is safe to show. Errors are built on this, so nothing here allocates. */
#ifndef PC_SUPPORT_BASE_PRINTABLE_H
#define PC_SUPPORT_BASE_PRINTABLE_H

#include <stdarg.h>
#include <stddef.h>

/* The length of the well-formed UTF-8 character that begins non-empty `text`, or 0. */
size_t pc_character_length(const char *text, size_t length);

/* Turns control characters and malformed UTF-8 into \xNN, and returns the length of the result.
 * With `escaped` NULL it only measures. */
size_t pc_escape(const char *text, size_t length, char *escaped);

/* vsnprintf in the C locale, which leaves `arguments` as they are. */
__attribute__((format(printf, 3, 0))) int pc_vformat(char *text, size_t capacity,
                                                     const char *format, va_list arguments);

#endif
