/* Nettle 4 dropped the length argument of sha256_digest(). */
#pragma once

#include <nettle/sha2.h>
#include <nettle/version.h>

static inline void sha256_finish(struct sha256_ctx *hash, uint8_t digest[SHA256_DIGEST_SIZE])
{
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(hash, digest);
#else
    sha256_digest(hash, SHA256_DIGEST_SIZE, digest);
#endif
}
