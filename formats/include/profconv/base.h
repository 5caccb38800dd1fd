/* What every public header needs, and the conventions that hold throughout the library.
 *
 * Errors     A function that can fail returns a struct profconv_error *, NULL on success. Results
 *            come back through trailing `ret` parameters, which are set on success only.
 * Ownership  What _create or _open returns is the caller's, until _destroy or _close; those accept
 *            NULL. Other pointers are lent: arguments for the length of the call, and results for
 *            as long as the object that gave them is alive and unchanged.
 * Threads    A pointer to const may be shared between threads, and any other object belongs to one
 *            thread at a time. There is no global state.
 * Options    A struct that begins with `size` may grow at its end. Prepare it with PROFCONV_INIT:
 *            zero is every field's default, and NULL stands for a whole struct of defaults.
 *
 * A function's own comment says where it departs from these. */
#ifndef PROFCONV_BASE_H
#define PROFCONV_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
#define PROFCONV_API extern "C" __attribute__((visibility("default")))
#else
#define PROFCONV_API __attribute__((visibility("default")))
#endif

/* Clears a growable struct, padding included, and records the size that the caller compiled. */
#define PROFCONV_INIT(object) (memset(&(object), 0, sizeof(object)), (object).size = sizeof(object))

/* An option whose default depends on the input or on other options. */
enum profconv_switch { PROFCONV_DEFAULT, PROFCONV_ON, PROFCONV_OFF };

/* A numeric option for which 0 is a value and not the default. */
struct profconv_number {
    uint64_t value;
    bool given;
};

/* A function's name. */
struct profconv_name {
    const char *text; /* followed by a NUL; NULL where only the GUID is known */
    size_t length;
    uint64_t guid;
};

/* The library's release, such as "1.0.0". */
PROFCONV_API const char *profconv_version(void);

/* LLVM's GUID of a function name: the first eight bytes of its MD5 digest. */
PROFCONV_API uint64_t profconv_guid(const char *name, size_t length);

#endif
