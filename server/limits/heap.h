/* How the daemon uses malloc(): image buffers are reused while it is busy, and go back when it is not. */
#pragma once

#include <stddef.h>

/* Call before any thread starts. */
void heap_configure(void);
/* Returns free memory to the system. */
void heap_trim(void);
/* The same, if so many freed bytes are worth a walk through the whole heap. */
void heap_trim_after(size_t freed_bytes);
