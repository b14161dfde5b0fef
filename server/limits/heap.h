/* How the daemon uses malloc(): image buffers are reused while it is busy, and go back when it is not. */
#pragma once

/* Call before any thread starts. */
void heap_configure(void);
/* Returns free memory to the system. */
void heap_trim(void);
