/* Only a GPU shares a walk, in teams or by errands, so this takes the parts one after another. */
#define TRACE_DOUBLE 1
#include "gpu/selection.h"
#include "gpu/trace/errand.h"
#include "tests/unit/gpu/generate.h"
#include "tests/unit/suite.h"

struct walk_total {
    int crossings;
    double sum;
};

static struct walk_total walk_as(const struct pass *pass, const struct packet *packet, struct team team)
{
    struct walk walk = walk_start(pass, packet, false);
    walk.team = team;
    walk_stack stack;
    struct walk_total share = {0};
    for (struct crossing c; walk_next(&walk, stack, pass, &c); walk_enter(&walk, stack, pass, &c, 0)) {
        if (!walk_counts(&walk, pass, &c))
            continue;
        share.crossings++;
        share.sum += (c.item + 1) * lane_sum(pick(c.hit, c.hi - c.lo, splat(0)));
    }
    return share;
}

static struct packet random_packet(const struct pass *pass, struct random *random)
{
    struct packet packet;
    FOR_LANES (i) {
        struct world_ray line = {vec3_scale(random_direction(random), TREE_REACH / 3),
                                 random_direction(random), -INFINITY, INFINITY};
        world_ray_prepare(&line, pass, true);
        packet_set(&packet, i, &line);
    }
    return packet;
}

static struct pass pass_of_world(const struct scene *scene)
{
    static uint32_t halt = HALT_NONE;
    struct selection selection = {
        .volume = scene_model(scene)->world, .within_r = INFINITY, .within_z = INFINITY};
    struct pass pass = selection_pass(scene, &selection);
    pass.halt = &halt;
    return pass;
}

START_TEST(members_count_each_crossing_once)
{
    struct scene *scene = build_scene(random_tree(_i));
    struct pass pass = pass_of_world(scene);
    uint32_t top_log_size = pass.scene.records[pass.top].head.log_size;
    ck_assert_uint_le(pass.shared_log_size, top_log_size);
    struct random random = {_i};
    int last_members_crossings = 0;
    for (uint32_t round = 0; round < 400; round++) {
        pass.shared_log_size = round % (top_log_size + 1);
        struct packet packet = random_packet(&pass, &random);
        struct walk_total alone = walk_as(&pass, &packet, team_of_one()), together = {0}, share = {0};
        for (uint32_t rank = 0; rank < MAX_TEAM; rank++) {
            share = walk_as(&pass, &packet, (struct team){MAX_TEAM, rank});
            together = (struct walk_total){together.crossings + share.crossings, together.sum + share.sum};
        }
        ck_assert_int_eq(together.crossings, alone.crossings);
        ck_assert_double_eq_tol(together.sum, alone.sum, 1e-6);
        last_members_crossings += share.crossings;
    }
    ck_assert_int_gt(last_members_crossings, 0);
    scene_free(scene);
}
END_TEST

struct errand_run {
    const struct pass *pass;
    struct packet packet;
    struct random random;
    uint32_t gifts_in_ten; /* chances */
    int gifts, crossings;
    struct orderless_sum sum;
};

/* Each errand is run as soon as it is given, which changes the order of the crossings. */
static void walk_with_errands(struct errand_run *run, const struct errand *errand)
{
    struct walk walk = walk_start(run->pass, &run->packet, false);
    if (errand)
        walk_take(&walk, errand);
    walk_stack stack;
    for (struct crossing c; walk_next(&walk, stack, run->pass, &c);) {
        run->crossings += (int)count_lanes(c.hit);
        orderless_add(&run->sum, pick(c.hit, (c.hi - c.lo) / (c.item + 1), splat(0)), 1024);
        walk_enter(&walk, stack, run->pass, &c, 0);
        if (walk_can_give(&walk) && random_below(&run->random, 10) < run->gifts_in_ten) {
            struct errand gift = walk_give(&walk, stack);
            run->gifts++;
            walk_with_errands(run, &gift);
        }
    }
}

START_TEST(errands_give_the_same_sum_to_the_last_bit)
{
    struct model *model = random_tree(_i);
    struct random random = {_i};
    /* So many daughters that their nodes are halved. */
    struct placement trees[24];
    for (size_t i = 0; i < COUNT(trees); i++)
        trees[i] = placed(model->world, random_pose(&random, 2 * TREE_REACH));
    add_volume(model, add_box(model, 400, 400, 400), 1, trees, COUNT(trees));
    struct scene *scene = build_scene(model);
    struct pass pass = pass_of_world(scene);
    int gifts = 0;
    for (uint32_t round = 0; round < 40; round++) {
        struct errand_run alone = {&pass, random_packet(&pass, &random), .random = random}, shared = alone;
        shared.gifts_in_ten = 1 + round % 10;
        walk_with_errands(&alone, NULL);
        walk_with_errands(&shared, NULL);
        ck_assert_int_eq(shared.crossings, alone.crossings);
        ck_assert(!any_lane(orderless_total(&shared.sum) != orderless_total(&alone.sum)));
        gifts += shared.gifts;
    }
    ck_assert_int_gt(gifts, 40);
    scene_free(scene);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("teams");
    TCase *tests = tcase_create("all");
    tcase_add_loop_test(tests, members_count_each_crossing_once, 0, 12);
    tcase_add_loop_test(tests, errands_give_the_same_sum_to_the_last_bit, 0, 8);
    suite_add_tcase(suite, tests);
    return suite;
}
