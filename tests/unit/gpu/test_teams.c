/* Only a GPU traces in teams, so this takes the members' walks one after another. */
#define TRACE_DOUBLE 1
#include "gpu/selection.h"
#include "gpu/trace/walk.h"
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

START_TEST(members_count_each_crossing_once)
{
    struct error err;
    struct scene *scene = scene_build(random_tree(_i), &err);
    ck_assert_ptr_nonnull(scene);
    struct selection selection = {
        .volume = scene_model(scene)->world, .within_r = INFINITY, .within_z = INFINITY};
    struct pass pass = selection_pass(scene, &selection);
    uint32_t top_log_size = pass.scene.records[pass.top].head.log_size;
    ck_assert_uint_le(pass.shared_log_size, top_log_size);
    uint32_t halt = HALT_NONE;
    pass.halt = &halt;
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

Suite *test_suite(void)
{
    Suite *suite = suite_create("teams");
    TCase *tests = tcase_create("all");
    tcase_add_loop_test(tests, members_count_each_crossing_once, 0, 12);
    suite_add_tcase(suite, tests);
    return suite;
}
