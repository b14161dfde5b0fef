/* The lanes of lanes.h as one vector register, the widest that this file is compiled for. */
#pragma once

#include <assert.h>

/* The bounds of the stacks are checked here, where the tests run. */
#define TRACE_ASSERT(condition) assert(condition)
#define TRACE static inline __attribute__((always_inline))
#define TRACE_RARE static __attribute__((noinline, unused))
#if TRACE_DOUBLE
#define TRACE_LARGE TRACE_RARE /* it is called from several places */
#else
#define TRACE_LARGE TRACE
#endif
#define ROLLED
#define UNROLLED _Pragma("GCC unroll 16")

#define PASTE_NOW(a, b, c) a##b##c
#define PASTE(a, b, c) PASTE_NOW(a, b, c)

/* The name of an entry point, for the instruction set that the build calls KERNEL_SET. */
#define KERNEL(name) PASTE(PASTE(kernel_, KERNEL_SET, _), name, )

#if defined(__AVX512DQ__)
#define VECTOR_BYTES 64
#define INTRINSIC_PREFIX _mm512_
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define INTRINSIC_PREFIX _mm256_
#else
#define VECTOR_BYTES 16
#define INTRINSIC_PREFIX _mm_
#endif

#if TRACE_DOUBLE
#define INTRINSIC_SUFFIX _pd
typedef int64_t mask __attribute__((vector_size(VECTOR_BYTES)));
#else
#define INTRINSIC_SUFFIX _ps
typedef int32_t mask __attribute__((vector_size(VECTOR_BYTES)));
#endif
typedef scalar real __attribute__((vector_size(VECTOR_BYTES)));

#define LANES (unsigned)(VECTOR_BYTES / sizeof(scalar))
#define FOR_LANES(i)                                                                                         \
    for (unsigned i = 0; i < LANES; i++) /* NOLINT(bugprone-macro-parentheses): a declaration */
#define LANE(value, i) (value)[i]

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define FOR_SET_LANES(i, lanes)                                                                              \
    for (uint32_t i##_bits = lane_bits(lanes), i; i##_bits && (i = (uint32_t)__builtin_ctz(i##_bits), true); \
         i##_bits &= i##_bits - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef mask integer;

typedef double wide __attribute__((vector_size(LANES * sizeof(double)))); /* a double for each lane */

TRACE real splat(scalar x)
{
    return x - (real){0};
}

TRACE real pick(mask which, real yes, real no)
{
    return (real)((which & (mask)yes) | (~which & (mask)no));
}

TRACE mask unless(mask these, mask not_those)
{
    return these & ~not_those;
}

TRACE real vabs(real a)
{
    return (real)((mask)a & ~(mask)splat(-(scalar)0));
}

#ifdef __SSE2__
#include <immintrin.h>

#define INTRINSIC(name) PASTE(INTRINSIC_PREFIX, name, INTRINSIC_SUFFIX)

TRACE uint32_t lane_bits(mask lanes)
{
#if VECTOR_BYTES < 64
    return (uint32_t)INTRINSIC(movemask)((real)lanes);
#elif TRACE_DOUBLE
    return _mm512_movepi64_mask((__m512i)lanes);
#else
    return _mm512_movepi32_mask((__m512i)lanes);
#endif
}

TRACE real vmin(real a, real b)
{
    return INTRINSIC(min)(a, b);
}

TRACE real vmax(real a, real b)
{
    return INTRINSIC(max)(a, b);
}

TRACE real vsqrt(real a)
{
    return INTRINSIC(sqrt)(a);
}
#else
TRACE uint32_t lane_bits(mask lanes)
{
    uint32_t bits = 0;
    FOR_LANES (i)
        bits |= (uint32_t)(lanes[i] & 1) << i;
    return bits;
}

TRACE real vmin(real a, real b)
{
    return pick(a < b, a, b);
}

TRACE real vmax(real a, real b)
{
    return pick(a > b, a, b);
}

TRACE real vsqrt(real a)
{
    FOR_LANES (i)
        a[i] = (scalar)sqrt(a[i]);
    return a;
}
#endif

TRACE bool any_lane(mask lanes)
{
    return lane_bits(lanes) != 0;
}

TRACE uint32_t count_lanes(mask lanes)
{
    return (uint32_t)__builtin_popcount(lane_bits(lanes));
}

TRACE real vinverse(real a)
{
    return 1 / a;
}

/* a * b + c, rounded the same way wherever it is written. The build fuses operations only where this does. */
TRACE real vfma(real a, real b, real c)
{
#ifdef __FMA__
    return INTRINSIC(fmadd)(a, b, c);
#else
    return a * b + c;
#endif
}

TRACE scalar lane_sum(real a)
{
#if VECTOR_BYTES == 64
    return INTRINSIC(reduce_add)(a);
#else
    scalar sum = 0;
    FOR_LANES (i)
        sum += a[i];
    return sum;
#endif
}

TRACE real lane_numbers(void)
{
    real numbers;
    UNROLLED
    FOR_LANES (i)
        numbers[i] = (scalar)i;
    return numbers;
}

/* The compiler would spread a double over two registers through memory, one lane at a time. */
TRACE wide wide_splat(double x)
{
    typedef double part __attribute__((vector_size(VECTOR_BYTES)));
    union {
        part parts[2];
        wide all;
    } both = {{x - (part){0}, x - (part){0}}};
    return both.all;
}

TRACE wide widened(real a)
{
    return __builtin_convertvector(a, wide);
}

TRACE real narrowed(wide a)
{
    return __builtin_convertvector(a, real);
}

TRACE integer truncated(real a)
{
    return __builtin_convertvector(a, integer);
}

TRACE real real_of(integer a)
{
    return __builtin_convertvector(a, real);
}

#if !TRACE_DOUBLE
/* Each lane's row of a table of aligned rows of four words. The last word is a float. */
struct gathered {
    integer x, y, z;
    real w;
};

#ifdef __SSE2__
/* The rows of every fourth lane. */
TRACE real rows_from(const __m128 *rows, integer index, unsigned first)
{
#if VECTOR_BYTES == 16
    return rows[index[first]];
#elif VECTOR_BYTES == 32
    return _mm256_set_m128(rows[index[first + 4]], rows[index[first]]);
#else
    return _mm512_insertf32x8(
        _mm512_castps256_ps512(_mm256_set_m128(rows[index[first + 4]], rows[index[first]])),
        _mm256_set_m128(rows[index[first + 12]], rows[index[first + 8]]), 1);
#endif
}

TRACE struct gathered gather_rows(const void *table, integer index)
{
    real a = rows_from(table, index, 0), b = rows_from(table, index, 1), c = rows_from(table, index, 2),
         d = rows_from(table, index, 3);
    real ac_low = INTRINSIC(unpacklo)(a, c), bd_low = INTRINSIC(unpacklo)(b, d);
    real ac_high = INTRINSIC(unpackhi)(a, c), bd_high = INTRINSIC(unpackhi)(b, d);
    return (struct gathered){
        (integer)INTRINSIC(unpacklo)(ac_low, bd_low), (integer)INTRINSIC(unpackhi)(ac_low, bd_low),
        (integer)INTRINSIC(unpacklo)(ac_high, bd_high), INTRINSIC(unpackhi)(ac_high, bd_high)};
}
#else
TRACE struct gathered gather_rows(const void *table, integer index)
{
    integer words[4];
    FOR_LANES (i)
        for (int k = 0; k < 4; k++)
            words[k][i] = ((const integer *)table)[index[i]][k];
    return (struct gathered){words[0], words[1], words[2], (real)words[3]};
}
#endif

/* A sum's amount for each lane, to be used through LANE(). */
typedef int64_t fixed __attribute__((vector_size(2 * VECTOR_BYTES)));
#define FIXED_OF(a) __builtin_convertvector(a, fixed)
#endif

/* Runs of neighbouring lanes that have the same key. */
struct lane_runs {
    mask heads; /* the first of each */
    bool is_one;
};

TRACE struct lane_runs lane_runs_of(integer keys)
{
    mask differs = keys != keys[0];
    bool is_one = !any_lane(differs);
    struct lane_runs runs = {is_one ? lane_numbers() == 0 : lane_numbers() >= 0, is_one};
    return runs;
}

/* The head of each run gets the sum over it. Here, lanes that differ at all are each a run. */
TRACE real run_sums(struct lane_runs runs, real a)
{
    return runs.is_one ? splat(lane_sum(a)) : a;
}

struct packed_uniform {
    uint32_t words[MAX_UNIFORM_WORDS];
};

TRACE struct packed_uniform uniform_pack(const void *data, size_t size)
{
    struct packed_uniform packed = {0};
    memcpy(packed.words, data, size);
    return packed;
}

TRACE void uniform_unpack(struct packed_uniform packed, void *data, size_t size)
{
    memcpy(data, packed.words, size);
}

TRACE uint32_t shared_read(const uint32_t *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

TRACE uint64_t shared_read64(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

/* For one lane, to a sum that on a CPU is this thread's alone. */
TRACE void owned_add(uint64_t *total, uint64_t amount)
{
    *total += amount;
}

TRACE void owned_or(uint64_t *word, uint64_t bits)
{
    *word |= bits;
}

TRACE void shared_write(uint32_t *word, uint32_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

/* Once for the packet. */
TRACE void shared_add(uint64_t *total, uint64_t amount)
{
    __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
}

/* For one lane. */
TRACE void shared_raise(uint64_t *best, uint64_t offer)
{
    uint64_t seen = __atomic_load_n(best, __ATOMIC_RELAXED);
    while (offer > seen &&
           !__atomic_compare_exchange_n(best, &seen, offer, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

/* A CPU thread works alone. */
TRACE real team_sum(struct team team, real a)
{
    (void)team;
    return a;
}
