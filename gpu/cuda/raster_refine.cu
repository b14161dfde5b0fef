/* Walks the pixels that the rasteriser leaves in doubt, in double precision. They are few and their rays are
 * long, so a warp that has run out of tiles asks for errands, and the others split their walks for it. */
#define TRACE_DOUBLE 1
#include "gpu/cuda/grid.cuh"
#include "gpu/cuda/raster_launch.h"
#include "gpu/cuda/warp.cuh"
#include "gpu/trace/errand.h"

enum { BLOCK_WARPS = 4, RESIDENT_BLOCKS = 3, MAX_WARPS = 2048, NAP_NS = 400, TESTS_BETWEEN_GIFTS = 2 };
enum { SQUARES = SUM_PARTS, ERRORS, WORDS };

/* A tile that is under way, one sample at a time. Whoever ends its last walk goes on with it. */
struct tile_account {
    double words[WORDS][LANES];
    double near[LANES], far[LANES];
    double total[LANES]; /* of the samples that are done */
    uint32_t tile, pixels, sample;
    uint32_t walks, tests;
};

struct mailbox {
    struct errand errands[LANES];
    uint32_t account;
};

struct __align__(128) counter
{
    int32_t value;
};

/* Tickets pair those who ask with those who give, in order, at the mailbox of that number. */
struct exchange {
    struct {
        struct counter tiles_taken, tiles_done, stopped;
        struct counter unserved, asked, given;
        uint32_t stamps[MAX_WARPS]; /* twice the rounds of a mailbox, and 1 while it is full */
    } zeroed;
    struct tile_account accounts[MAX_WARPS];
    struct mailbox mailboxes[MAX_WARPS];
};

static_assert(sizeof(struct exchange) <= RAY_WORDS * REGION_RAYS * sizeof(uint64_t), "the exchange fits");

struct refining {
    const struct pass *pass;
    const struct refine_queue *queue;
    struct exchange *exchange;
    double bound;
};

template <typename Number> TRACE Number latest(const Number *word)
{
    return *(const volatile Number *)word;
}

/* What all lanes wrote before is seen by whoever sees what one writes after. */
TRACE void publish(void)
{
    __threadfence();
    __syncwarp();
}

TRACE void offer_errand(const struct refining *job, uint32_t account, struct walk *walk, walk_stack stack)
{
    struct exchange *exchange = job->exchange;
    if (warp_add(&exchange->zeroed.unserved.value, -1) <= 0) {
        warp_add(&exchange->zeroed.unserved.value, 1);
        return;
    }
    if (own_lane() == 0)
        atomicAdd(&exchange->accounts[account].walks, 1);
    uint32_t ticket = warp_add(&exchange->zeroed.given.value, 1),
             *stamp = &exchange->zeroed.stamps[ticket % MAX_WARPS];
    while (UNIFORM(latest(stamp)) != ticket / MAX_WARPS * 2)
        continue;
    struct mailbox *mailbox = &exchange->mailboxes[ticket % MAX_WARPS];
    mailbox->errands[own_lane()] = walk_give(walk, stack);
    mailbox->account = account;
    publish();
    shared_write(stamp, ticket / MAX_WARPS * 2 + 1);
}

/* Returns its account, or NO_INDEX once all tiles are done. */
TRACE uint32_t await_errand(const struct refining *job, struct walk *walk)
{
    struct exchange *exchange = job->exchange;
    uint32_t ticket = warp_add(&exchange->zeroed.asked.value, 1),
             *stamp = &exchange->zeroed.stamps[ticket % MAX_WARPS];
    if (own_lane() == 0)
        atomicAdd(&exchange->zeroed.unserved.value, 1);
    for (uint32_t naps = 0; UNIFORM(latest(stamp)) != ticket / MAX_WARPS * 2 + 1; naps++) {
        if (naps % 8 == 7 &&
            UNIFORM((uint32_t)latest(&exchange->zeroed.tiles_done.value)) == job->queue->counts.tiles)
            return NO_INDEX;
        __nanosleep(NAP_NS);
    }
    __threadfence();
    const struct mailbox *mailbox = &exchange->mailboxes[ticket % MAX_WARPS];
    struct errand errand = mailbox->errands[own_lane()];
    uint32_t account = UNIFORM(mailbox->account);
    errand.shown = UNIFORM(errand.shown);
    walk_take(walk, &errand);
    publish();
    shared_write(stamp, ticket / MAX_WARPS * 2 + 2);
    return account;
}

/* Opens the account for its next sample, or its next tile. False if there is none. */
TRACE bool start_rays(const struct refining *job, struct tile_account *account, uint32_t sample,
                      struct packet *packet)
{
    if (!sample) {
        uint32_t next = warp_add(&job->exchange->zeroed.tiles_taken.value, 1);
        if (next >= job->queue->counts.tiles)
            return false;
        account->tile = job->queue->tiles[next].tile;
        account->pixels = job->queue->tiles[next].pixels;
        account->total[own_lane()] = 0;
    }
    UNROLLED
    for (int i = 0; i < WORDS; i++)
        account->words[i][own_lane()] = 0;
    account->sample = sample;
    account->walks = 1;
    account->tests = 0;
    publish();
    struct pixel pixel = tile_pixel(job->pass, latest(&account->tile), own_lane());
    packet_aim(packet, NULL, 0, job->pass, camera_sample_ray(job->pass, pixel.column, pixel.row, sample),
               pixel_wanted(job->pass, pixel, latest(&account->pixels) >> own_lane()));
    return true;
}

/* The limit on a packet's crossings holds for all its walks together. */
TRACE void count_tests(const struct refining *job, struct tile_account *account, uint32_t tests)
{
    uint32_t before = warp_add(&account->tests, tests), after = before + tests;
    if (after >= SCENE_MAX_CROSSINGS)
        shared_write(job->pass->halt, HALT_OVERRUN);
    bool polls = before / TESTS_BETWEEN_HALTS != after / TESTS_BETWEEN_HALTS;
    if (polls && shared_read(job->pass->halt) != HALT_NONE)
        job->exchange->zeroed.stopped.value = true;
}

/* Each crossing's, since what is the greatest of a walk depends on how it was split. */
TRACE void offer_stake(const struct refining *job, const struct tile_account *account,
                       const struct crossing *c, real stake)
{
    const struct pass *pass = job->pass;
    real grouped = 0;
    stake_note(&grouped, pass, c, stake);
    if (grouped > 0 && latest(&account->sample) == 0 && !pass->output.image.subtract) {
        struct pixel pixel = tile_pixel(pass, latest(&account->tile), own_lane());
        stake_offer(pass, pass_ray_number(pass, 0, pixel.column, pixel.row), (float)grouped);
    }
    __syncwarp();
}

/* True if it was the last of its account's. */
TRACE bool run_walk(const struct refining *job, uint32_t number, struct walk *walk,
                    const struct packet *range)
{
    const struct pass *pass = job->pass;
    struct tile_account *account = &job->exchange->accounts[number];
    struct orderless_sum sum = {{0, 0, 0, 0}};
    real squares = 0, errors = 0;
    uint32_t next_gift = 0;
    walk_stack stack;
    struct crossing c;
    bool stopped = UNIFORM(latest(&job->exchange->zeroed.stopped.value));
    for (;;) {
        int32_t unserved = latest(&job->exchange->zeroed.unserved.value);
        if (stopped || !walk_next(walk, stack, pass, &c))
            break;
        const struct level *level = &walk->now.level;
        scalar gain = c.weight - level->weight;
        real error = gain != 0 ? vabs(gain) * crossing_error(&c, level, 0) : 0;
        orderless_add(&sum, pick(c.hit, gain * (c.hi - c.lo), 0), job->bound);
        squares += error * error;
        errors += error;
        if (any_lane(c.clipped) && (c.shown || c.opens))
            offer_stake(job, account, &c, crossing_stake(pass, &c, level, range));
        walk_enter(walk, stack, pass, &c, 0);
        if (walk->tests >= next_gift && walk_can_give(walk) && UNIFORM(unserved) > 0) {
            offer_errand(job, number, walk, stack);
            next_gift = walk->tests + TESTS_BETWEEN_GIFTS;
        }
    }
    if (errors > 0) {
        UNROLLED
        for (int i = 0; i < SUM_PARTS; i++)
            if (sum.parts[i] != 0)
                atomicAdd(&account->words[i][own_lane()], sum.parts[i]);
        atomicAdd(&account->words[SQUARES][own_lane()], squares);
        atomicAdd(&account->words[ERRORS][own_lane()], errors);
    }
    count_tests(job, account, stopped ? 0 : walk->tests - 1);
    publish();
    return warp_add(&account->walks, -1) == 1;
}

/* Returns the next sample, or 0 once the tile's pixels are written. */
TRACE uint32_t settle_account(const struct refining *job, struct tile_account *account)
{
    const struct pass *pass = job->pass;
    __threadfence();
    struct orderless_sum sum;
    UNROLLED
    for (int i = 0; i < SUM_PARTS; i++)
        sum.parts[i] = latest(&account->words[i][own_lane()]);
    real value =
        above_noise(orderless_total(&sum), rounding_noise(latest(&account->words[SQUARES][own_lane()]),
                                                          latest(&account->words[ERRORS][own_lane()])));
    real total = latest(&account->total[own_lane()]) +
                 (pass->output.image.measure == MEASURE_TRANSMISSION ? exp(-value) : value);
    account->total[own_lane()] = total;
    uint32_t samples = pass->source.samples * pass->source.samples,
             next = UNIFORM(latest(&account->sample)) + 1;
    if (next < samples)
        return next;
    struct pixel pixel = tile_pixel(pass, latest(&account->tile), own_lane());
    if (pixel_wanted(pass, pixel, latest(&account->pixels) >> own_lane()))
        pixel_write(pass, pixel, (float)(total / samples));
    warp_add(&job->exchange->zeroed.tiles_done.value, 1);
    return 0;
}

static __global__ void __launch_bounds__(BLOCK_WARPS *LANES, RESIDENT_BLOCKS)
    refine_by_errands(const __grid_constant__ struct pass whole, const struct refine_queue *queue,
                      struct exchange *exchange, double bound)
{
    const struct pass pass = summing_pass(whole);
    const struct refining job = {&pass, queue, exchange, bound};
    uint32_t account = warp_in_block() * gridDim.x + blockIdx.x, sample = 0;
    for (bool has_account = account < queue->counts.tiles; queue->counts.tiles;) {
        struct packet packet = {};
        has_account = has_account && start_rays(&job, &exchange->accounts[account], sample, &packet);
        struct walk walk = walk_start(&pass, &packet, pass.filtered);
        if (has_account) {
            exchange->accounts[account].near[own_lane()] = packet.near;
            exchange->accounts[account].far[own_lane()] = packet.far;
        } else {
            account = await_errand(&job, &walk);
            if (account == NO_INDEX)
                return;
            packet.near = latest(&exchange->accounts[account].near[own_lane()]);
            packet.far = latest(&exchange->accounts[account].far[own_lane()]);
        }
        has_account = run_walk(&job, account, &walk, &packet);
        sample = has_account ? settle_account(&job, &exchange->accounts[account]) : 0;
    }
}

void launch_raster_refine(const struct pass *pass, const struct refine_queue *queue, double bound,
                          const struct workspace *workspace, unsigned multiprocessors, cudaStream_t stream)
{
    struct exchange *exchange = (struct exchange *)workspace->corners;
    cudaMemsetAsync(&exchange->zeroed, 0, sizeof exchange->zeroed, stream);
    unsigned blocks = min(RESIDENT_BLOCKS * multiprocessors, MAX_WARPS / BLOCK_WARPS);
    refine_by_errands<<<blocks, BLOCK_WARPS * LANES, 0, stream>>>(*pass, queue, exchange, bound);
}
