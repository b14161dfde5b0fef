/* The lanes of lanes.h as the threads of a warp. */
#pragma once

#define TRACE_ASSERT(condition) ((void)0)
#define TRACE static __device__ __forceinline__
/* Around a call the compiler cannot see that the warp stays together, so the kernels have none. */
#define TRACE_LARGE TRACE
#define TRACE_RARE TRACE
#define ROLLED _Pragma("unroll 1") /* before a loop, to spare the instruction cache */
#define UNROLLED _Pragma("unroll")

#define LANES 32
#define WHOLE_WARP 0xffffffffu
/* Runs its body for each lane that this thread holds: its own. */
#define FOR_LANES(i) for (unsigned i = threadIdx.x % LANES, past = i + 1; i < past; i++)
#define LANE(value, i) (value)

#define FOR_SET_LANES(i, lanes)                                                                              \
    FOR_LANES (i)                                                                                            \
        if (lanes)

typedef int integer;
typedef scalar real;
typedef int mask; /* 0 or 1; a bool would be widened at every use */

typedef double wide;

TRACE real splat(scalar x)
{
    return x;
}

TRACE real pick(mask which, real yes, real no)
{
    return which ? yes : no;
}

TRACE mask unless(mask these, mask not_those)
{
    return these & !not_those;
}

TRACE bool any_lane(mask lanes)
{
    return __any_sync(WHOLE_WARP, lanes);
}

TRACE uint32_t lane_bits(mask lanes)
{
    return __ballot_sync(WHOLE_WARP, lanes);
}

TRACE uint32_t count_lanes(mask lanes)
{
    return __popc(lane_bits(lanes));
}

/* Tells the compiler that all lanes hold the same. It then sees that the warp never diverges, and drops the
 * code that would bring it back together. */
#define UNIFORM(value) __shfl_sync(WHOLE_WARP, value, 0)

/* A card has no instruction for the lesser of two doubles, and fmin() would add some for NaNs. */
TRACE real vmin(real a, real b)
{
    return TRACE_DOUBLE ? (a < b ? a : b) : fmin(a, b);
}

TRACE real vmax(real a, real b)
{
    return TRACE_DOUBLE ? (a > b ? a : b) : fmax(a, b);
}

TRACE real vabs(real a)
{
    return fabs(a);
}

TRACE real vsqrt(real a)
{
    return sqrt(a);
}

/* Of a normal number. In double precision a true division takes twice the instructions, and a call. */
TRACE real vinverse(real a)
{
#if TRACE_DOUBLE
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(a));
    double error = fma(-a, guess, 1.0);
    return fma(guess, fma(error, error, error), guess); /* from 20 bits to 60 */
#else
    return 1 / a;
#endif
}

/* a * b + c, rounded the same way wherever it is written. */
TRACE real vfma(real a, real b, real c)
{
    return fma(a, b, c);
}

TRACE scalar lane_sum(real a)
{
    for (int step = LANES / 2; step; step /= 2)
        a += __shfl_xor_sync(WHOLE_WARP, a, step);
    return a;
}

TRACE wide wide_splat(double x)
{
    return x;
}

TRACE wide widened(real a)
{
    return a;
}

TRACE real narrowed(wide a)
{
    return (real)a;
}

TRACE integer truncated(real a)
{
    return (integer)a;
}

TRACE real real_of(integer a)
{
    return (real)a;
}

/* Each lane's row of a table of aligned rows of four words. The last word is a float. */
struct gathered {
    integer x, y, z;
    float w;
};

TRACE struct gathered gather_rows(const void *table, integer index)
{
    int4 row = ((const int4 *)table)[index];
    struct gathered gathered = {row.x, row.y, row.z, __int_as_float(row.w)};
    return gathered;
}

/* A sum's amount for each lane, to be used through LANE(). */
typedef int64_t fixed;
#define FIXED_OF(a) ((int64_t)(a))

/* Runs of neighbouring lanes that have the same key. */
struct lane_runs {
    mask heads;    /* the first of each */
    unsigned rest; /* the lanes after this one in its run */
};

TRACE struct lane_runs lane_runs_of(integer keys)
{
    unsigned lane = threadIdx.x % LANES;
    mask heads = (keys != __shfl_up_sync(WHOLE_WARP, keys, 1)) | (lane == 0);
    struct lane_runs runs = {heads, (unsigned)__ffs((lane_bits(heads) >> 1 | 0x80000000U) >> lane) - 1};
    return runs;
}

/* The head of each run gets the sum over it. */
TRACE real run_sums(struct lane_runs runs, real a)
{
    UNROLLED
    for (unsigned step = 1; step < LANES; step *= 2) {
        real other = __shfl_down_sync(WHOLE_WARP, a, step);
        a += step <= runs.rest ? other : 0;
    }
    return a;
}

/* A few words that are the same in all lanes. Each thread keeps just one of them. */
struct packed_uniform {
    uint32_t word;
};

TRACE struct packed_uniform uniform_pack(const void *data, size_t size)
{
    uint32_t words[MAX_UNIFORM_WORDS];
    memcpy(words, data, size);
    struct packed_uniform packed = {words[0]};
    UNROLLED
    for (unsigned i = 1; i < size / sizeof *words; i++)
        packed.word = threadIdx.x % LANES == i ? words[i] : packed.word;
    return packed;
}

TRACE void uniform_unpack(struct packed_uniform packed, void *data, size_t size)
{
    uint32_t words[MAX_UNIFORM_WORDS];
    UNROLLED
    for (unsigned i = 0; i < size / sizeof *words; i++)
        words[i] = __shfl_sync(WHOLE_WARP, packed.word, i);
    memcpy(data, words, size);
}

TRACE uint32_t shared_read(const uint32_t *word)
{
    return UNIFORM(*(const volatile uint32_t *)word);
}

TRACE uint64_t shared_read64(const uint64_t *word)
{
    return *(const volatile uint64_t *)word;
}

/* For one lane, to a sum that on a CPU is one thread's alone. */
TRACE void owned_add(uint64_t *total, uint64_t amount)
{
    atomicAdd((unsigned long long *)total, amount);
}

TRACE void owned_or(uint64_t *word, uint64_t bits)
{
    atomicOr((unsigned long long *)word, bits);
}

TRACE void shared_write(uint32_t *word, uint32_t value)
{
    *(volatile uint32_t *)word = value;
}

/* Once for the packet. */
TRACE void shared_add(uint64_t *total, uint64_t amount)
{
    if (threadIdx.x % LANES == 0)
        atomicAdd((unsigned long long *)total, amount);
}

/* For one lane. */
TRACE void shared_raise(uint64_t *best, uint64_t offer)
{
    if (offer > *(volatile uint64_t *)best)
        atomicMax((unsigned long long *)best, offer);
}

/* Of all the warps of a block, which must all call it. */
TRACE real team_sum(struct team team, real a)
{
    __shared__ real shares[MAX_TEAM][LANES];
    if (team.size == 1)
        return a;
    __syncthreads();
    shares[team.rank][threadIdx.x % LANES] = a;
    __syncthreads();
    real sum = 0;
    for (uint32_t rank = 0; rank < team.size; rank++)
        sum += shares[rank][threadIdx.x % LANES];
    return sum;
}
