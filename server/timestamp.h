/* The date and time, for logs and records. */
#pragma once

struct timestamp {
    char text[sizeof "2000-01-01T00:00:00.000Z"];
};

/* In UTC, as RFC 3339 writes it. */
struct timestamp timestamp_now(void);
