/* Gives every function of libtrackd bad input, from C, and checks that its handles still work. */
#pragma once

#include <stddef.h> /* NOLINT(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C" {
#endif

/* Takes a shipping file. Prints each check that fails, and returns how many did. */
int TryBadInput(const void* file, size_t size);

#ifdef __cplusplus
}
#endif
