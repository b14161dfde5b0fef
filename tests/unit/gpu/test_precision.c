/* Where float32 runs out: rays in shared faces, and thin things far away. */
#include "tests/unit/gpu/verify.h"

/* Each pair meets in a face that holds the line x = 20, y = 0, for |z| < 30. */
static void pair_of_boxes(struct model *model, struct operand pair[2])
{
    pair[0] = (struct operand){add_box(model, 15, 10.1, 30), moved(20, -10.1, 0)};
    pair[1] = (struct operand){add_box(model, 12, 3.3, 30), moved(20, 3.3, 0)};
}

static void pair_of_mirrored_boxes(struct model *model, struct operand pair[2])
{
    pair[0] = (struct operand){add_box(model, 15, 10, 30), moved(20, 10, 0)};
    pair[1] = (struct operand){pair[0].shape, then(pair[0].to_parent, stretched(1, -1, 1))};
}

static void pair_of_turned_boxes(struct model *model, struct operand pair[2])
{
    pair[0] = (struct operand){add_box(model, 15, 10, 30), moved(20, 10, 0)};
    pair[1] = (struct operand){pair[0].shape, then(turned((struct vec3){1, 0, 0}, PI), moved(20, -10, 0))};
}

static void pair_of_wedges(struct model *model, struct operand pair[2])
{
    pair[0] = (struct operand){add_tube(model, 5, 40, 30, (struct wedge){0, PI / 6}), AFFINE_IDENTITY};
    pair[1] = (struct operand){pair[0].shape, turned((struct vec3){0, 0, 1}, -PI / 6)};
}

static void pair_of_tubes(struct model *model, struct operand pair[2])
{
    pair[0] = (struct operand){add_tube(model, 10, 20, 30, FULL_TURN), AFFINE_IDENTITY};
    pair[1] = (struct operand){add_tube(model, 20, 35, 30, FULL_TURN), turned((struct vec3){0, 0, 1}, 1)};
}

static void pair_of_prism_and_mesh(struct model *model, struct operand pair[2])
{
    struct shape prism = {SHAPE_ARB8,
                          .arb8 = {30, {{5, 0}, {9, 9}, {30, 7}, {35, 0}, {5, 0}, {9, 9}, {30, 7}, {35, 0}}}};
    struct bounds box = {{0, -10, -30}, {40, 0, 30}};
    pair[0] = (struct operand){add_shape(model, prism), AFFINE_IDENTITY};
    pair[1] = (struct operand){add_mesh_of_boxes(model, &box, 1), AFFINE_IDENTITY};
}

static const struct {
    const char *name;
    void (*make)(struct model *model, struct operand pair[2]);
} pairs[] = {
    {"boxes", pair_of_boxes},
    {"mirrored boxes", pair_of_mirrored_boxes},
    {"turned boxes", pair_of_turned_boxes},
    {"wedges", pair_of_wedges},
    {"tubes", pair_of_tubes},
    {"a prism and a mesh", pair_of_prism_and_mesh},
};

enum { POSES = 12 };

/* In place, then moved, then turned about z, and then anyhow. */
static struct affine pose_number(int number)
{
    struct random random = {number};
    struct affine shift = moved(1000.1 * number, -333.3 * number, 70.7 * number);
    if (number < 3)
        return shift;
    if (number < 7)
        return then(turned((struct vec3){0, 0, 1}, number * PI / 12), shift);
    return random_pose(&random, 3000);
}

static void verify_one_side(const struct rig *rig, const char *tracer, double got)
{
    ck_assert_msg(fabs(got / 120 - 1) < 1e-4 || fabs(got / 180 - 1) < 1e-4,
                  "%s, %s: got %.7g, not 120 or 180", rig->name, tracer, got);
}

START_TEST(ray_in_a_shared_face_gets_one_side)
{
    struct affine pose = pose_number(_i % POSES);
    struct model *model = model_new();
    struct operand pair[2];
    struct placement sides[2];
    pairs[_i / POSES].make(model, pair);
    for (int i = 0; i < 2; i++)
        sides[i] = placed(add_leaf(model, pair[i].shape, 2 + i), then(pair[i].to_parent, pose));
    add_volume(model, add_box(model, 8000, 8000, 8000), VACUUM, sides, 2);
    struct rig rig = rig_open(model, 8000, "%s in pose %d", pairs[_i / POSES].name, _i % POSES);
    for (int way = -1; way <= 1; way += 2) {
        struct test_ray ray = line_through(affine_point(&pose, (struct vec3){20, 0, 0}),
                                           affine_direction(&pose, (struct vec3){0, 0, way}));
        verify_one_side(&rig, "probe", probed_sum(&rig, ray));
        for (int backend = 0; backend < backend_count(); backend++)
            verify_one_side(&rig, backend_name(backend), rendered_sum(&rig, backend, ray));
    }
    rig_close(&rig);
}
END_TEST

/* Two mothers share a face, and a daughter of each is flush with it. */
START_TEST(ray_in_a_flush_face_gets_one_side)
{
    struct affine pose = pose_number(_i);
    struct model *model = model_new();
    struct placement sides[2];
    for (int i = 0; i < 2; i++) {
        double way = i ? 1 : -1;
        struct placement lining =
            placed(add_leaf(model, add_box(model, 9, 0.7, 30), 2 + i), moved(0, -9.4 * way, 0));
        uint32_t mother = add_volume(model, add_box(model, 15, 10.1, 30), 7, &lining, 1);
        sides[i] = placed(mother, then(moved(0, 10.1 * way, 0), pose));
    }
    add_volume(model, add_box(model, 8000, 8000, 8000), VACUUM, sides, 2);
    struct rig rig = rig_open(model, 8000, "flush daughters in pose %d", _i);
    struct test_ray ray = line_through(pose.shift, affine_direction(&pose, (struct vec3){0, 0, 1}));
    verify_one_side(&rig, "probe", probed_sum(&rig, ray));
    for (int backend = 0; backend < backend_count(); backend++)
        verify_one_side(&rig, backend_name(backend), rendered_sum(&rig, backend, ray));
    rig_close(&rig);
}
END_TEST

static const struct {
    double thickness, distance, half_side;
} foils[] = {{0.3, 1e4, 50},   {0.01, 1e4, 50},  {1e-4, 1e3, 5},
             {0.05, 1e5, 100}, {0.1, 5e3, 3000}, {1, 1e7, 100}};

enum { FOIL_STYLES = 4 };

static uint32_t add_foil(struct model *model, int style, double half_side, double thickness)
{
    double s = half_side, h = thickness / 2;
    if (style == 0)
        return add_box(model, s, s, h);
    if (style == 1)
        return add_tube(model, 0, s, h, FULL_TURN);
    if (style == 2)
        return add_mesh_of_boxes(model, &(struct bounds){{-s, -s, -h}, {s, s, h}}, 1);
    return add_shape(
        model,
        (struct shape){
            SHAPE_ARB8,
            .arb8 = {h, {{-s, -s}, {-s, s}, {s, 2 * s}, {s, -s}, {-s, -s}, {-s, s}, {s, 2 * s}, {s, -s}}}});
}

/* The foil is tilted, off centre in a module, and the module far out in a hall. */
START_TEST(thin_foil_far_away_keeps_its_thickness)
{
    double thickness = foils[_i / FOIL_STYLES].thickness, distance = foils[_i / FOIL_STYLES].distance;
    double s = foils[_i / FOIL_STYLES].half_side;
    struct random random = {_i};
    struct model *model = model_new();
    uint32_t shape = add_foil(model, _i % FOIL_STYLES, s, thickness);
    struct placement foil = placed(add_leaf(model, shape, 1), random_pose(&random, s));
    struct placement module = placed(add_volume(model, add_box(model, 4 * s, 4 * s, 4 * s), VACUUM, &foil, 1),
                                     random_pose(&random, 0));
    module.to_mother.shift = vec3_scale(random_direction(&random), distance);
    double hall = 2 * distance + 8 * s;
    add_volume(model, add_box(model, hall, hall, hall), VACUUM, &module, 1);
    struct rig rig = rig_open(model, hall, "%g mm at %g mm, style %d", thickness, distance, _i % FOIL_STYLES);

    struct affine pose = then(foil.to_mother, module.to_mother);
    for (int i = 0; i < 20; i++) {
        struct vec3 point = random_point(&random, (struct bounds){{-s / 2, -s / 2, 0}, {s / 2, s / 2, 0}});
        struct vec3 along = random_point(&random, (struct bounds){{-1, -1, 1}, {1, 1, 1}});
        struct test_ray ray = line_through(affine_point(&pose, point), affine_direction(&pose, along));
        ray.origin = ray_point(ray, -distance);
        verify_sum(&rig, ray, thickness * vec3_length(along));
    }
    rig_close(&rig);
}
END_TEST

/* Lengths that a float holds exactly are left out, so that the wall is a difference of rounded radii. */
static const struct {
    double radius, thickness;
} shells[] = {{21.7, 0.03}, {1100.3, 0.3}, {4000.7, 0.1}, {9000.1, 1.1}, {8000.3, 1e-5}};

enum shell_style { TUBE, SPHERE, CONE, POLYHEDRA, HOLLOWED_BOX, TUBE_IN_TUBE, SHELL_STYLES };

static uint32_t add_shell(struct model *model, enum shell_style style, double inner, double outer)
{
    if (style == TUBE)
        return add_leaf(model, add_tube(model, inner, outer, outer, FULL_TURN), 1);
    if (style == SPHERE)
        return add_leaf(model, add_sphere(model, inner, outer), 1);
    if (style == HOLLOWED_BOX) {
        struct operand boxes[] = {{add_box(model, outer, outer, outer), AFFINE_IDENTITY},
                                  {add_box(model, inner, inner, inner), AFFINE_IDENTITY}};
        return add_leaf(model, add_boolean(model, SHAPE_SUBTRACTION, boxes, 2), 1);
    }
    if (style == TUBE_IN_TUBE) {
        struct placement bore =
            placed(add_leaf(model, add_tube(model, 0, inner, outer, FULL_TURN), VACUUM), AFFINE_IDENTITY);
        return add_volume(model, add_tube(model, 0, outer, outer, FULL_TURN), 1, &bore, 1);
    }
    double flare = style == CONE ? inner / 3 : 0;
    struct zplane planes[] = {{-outer, inner - flare, outer - flare}, {outer, inner + flare, outer + flare}};
    struct shape shape = {SHAPE_POLYCONE, .polycone = {{-PI / 8, 2 * PI},
                                                       style == CONE ? 0 : 8,
                                                       model_keep(model, planes, 2, sizeof *planes),
                                                       2}};
    return add_leaf(model, add_shape(model, shape), 1);
}

START_TEST(thin_shell_keeps_its_thickness)
{
    double radius = shells[_i / SHELL_STYLES].radius, thickness = shells[_i / SHELL_STYLES].thickness;
    enum shell_style style = _i % SHELL_STYLES;
    struct random random = {_i};
    struct model *model = model_new();
    struct placement shell =
        placed(add_shell(model, style, radius, radius + thickness), random_pose(&random, 1e4));
    add_volume(model, add_box(model, 4e4, 4e4, 4e4), VACUUM, &shell, 1);
    struct rig rig = rig_open(model, 4e4, "a wall of %g mm at r = %g mm, style %d", thickness, radius, style);
    bool flat = style == POLYHEDRA || style == HOLLOWED_BOX;
    for (int i = 0; i < 20; i++) {
        /* Through the centre, in the plane z = 0. */
        double phi = random_between(&random, -0.3, 0.3);
        struct vec3 along = affine_direction(&shell.to_mother, (struct vec3){cos(phi), sin(phi), 0});
        verify_sum(&rig, line_through(shell.to_mother.shift, along), 2 * thickness / (flat ? cos(phi) : 1));
    }
    rig_close(&rig);
}
END_TEST

/* A module 12 m out, behind an empty stretch of hall. Returns its pose. */
static struct affine place_far_out(struct model *model, uint32_t module, struct random *random)
{
    struct placement near = placed(module, random_pose(random, 3000));
    struct placement far =
        placed(add_volume(model, add_box(model, 7000, 7000, 7000), VACUUM, &near, 1), random_pose(random, 0));
    far.to_mother.shift = vec3_scale(random_direction(random), 12000);
    add_volume(model, add_box(model, 3e4, 3e4, 3e4), VACUUM, &far, 1);
    return then(near.to_mother, far.to_mother);
}

static struct test_ray line_in(const struct affine *pose, struct vec3 point, struct vec3 along)
{
    struct test_ray ray = line_through(affine_point(pose, point), affine_direction(pose, along));
    ray.origin = ray_point(ray, -2e4);
    return ray;
}

/* Closer to the face than a float can say in the hall's coordinates, but not in the module's. */
START_TEST(ray_beside_a_far_plate_stays_on_its_side)
{
    struct random random = {_i};
    struct model *model = model_new();
    struct placement plate = placed(add_leaf(model, add_box(model, 30, 30, 1), 2), AFFINE_IDENTITY);
    struct affine pose =
        place_far_out(model, add_volume(model, add_box(model, 40, 40, 5), 1, &plate, 1), &random);
    struct rig rig = rig_open(model, 3e4, "a far plate in pose %d", _i);
    for (int i = 0; i < 20; i++) {
        double height = 1 + (i % 2 ? 1 : -1) * random_between(&random, 5e-5, 3e-4);
        struct vec3 point = {0, random_between(&random, -20, 20), height};
        verify_sum(&rig, line_in(&pose, point, (struct vec3){1, 0, 0}), height < 1 ? 140 : 80);
    }
    rig_close(&rig);
}
END_TEST

/* The mother's tolerance is that of its distance from the origin, and not much less than its length. */
START_TEST(ray_beside_a_short_far_mother_stays_on_its_side)
{
    struct random random = {_i};
    struct model *model = model_new();
    struct placement block = placed(add_leaf(model, add_box(model, 10, 10, 10), 1), moved(1e5 + 0.1, 0, 0));
    struct operand far = {add_box(model, 10, 10, 10), block.to_mother};
    struct operand operands[] = {far, {far.shape, moved(1e5 + 0.1, 500, 0)}};
    uint32_t shape = add_boolean(model, SHAPE_UNION, operands, 2);
    struct placement mother = placed(add_volume(model, shape, VACUUM, &block, 1), random_pose(&random, 0));
    add_volume(model, add_box(model, 2e5, 2e5, 2e5), VACUUM, &mother, 1);
    struct rig rig = rig_open(model, 2e5, "a short mother in pose %d", _i);
    for (int i = 0; i < 20; i++) {
        double inside = (i % 2 ? 1 : -1) * random_between(&random, 1e-4, 4e-3);
        struct vec3 point = {1e5 + 10.1 - inside, random_between(&random, -8, 8), 0};
        verify_sum(&rig, line_in(&mother.to_mother, point, (struct vec3){0, 0, 1}), inside > 0 ? 20 : 0);
    }
    rig_close(&rig);
}
END_TEST

/* Their errors are all alike, and add up. */
START_TEST(row_of_far_rods_keeps_its_chords)
{
    enum { RODS = 64 };
    struct random random = {_i};
    struct model *model = model_new();
    uint32_t rod = add_leaf(model, add_tube(model, 0, 4.1, 20, FULL_TURN), 1);
    struct placement rods[RODS];
    for (int i = 0; i < RODS; i++)
        rods[i] = placed(rod, moved(10 * i - 315, 300.3 * (_i % 2), 0));
    struct affine pose =
        place_far_out(model, add_volume(model, add_box(model, 330, 330, 30), VACUUM, rods, RODS), &random);
    struct rig rig = rig_open(model, 3e4, "a row of rods in pose %d", _i);
    for (int i = 0; i < 100; i++) {
        double aside = random_between(&random, 2, 4.09);
        verify_sum(&rig,
                   line_in(&pose, (struct vec3){0, 300.3 * (_i % 2) + aside, 0}, (struct vec3){1, 0, 0}),
                   RODS * 2 * sqrt(4.1 * 4.1 - aside * aside));
    }
    rig_close(&rig);
}
END_TEST

static struct rig open_far_block(double half_z, struct random *random, int number, struct affine *pose)
{
    *pose = then(random_pose(random, 0), moved(1500.1, -900.7, 1200.3));
    struct model *model = model_new();
    struct placement block = placed(add_leaf(model, add_box(model, 3, 2, half_z), 1), *pose);
    add_volume(model, add_box(model, 3000, 3000, 3000), VACUUM, &block, 1);
    return rig_open(model, 3000, "a block %g mm thick in pose %d", 2 * half_z, number);
}

/* Along a diagonal, the ray meets the two faces of a corner at the same angle, as it would those of a plate.
 */
START_TEST(chord_across_a_corner_keeps_its_length)
{
    struct random random = {_i};
    struct affine pose;
    struct rig rig = open_far_block(1, &random, _i, &pose);
    for (int i = 0; i < 40; i++) {
        double depth = random_between(&random, 0.02, 0.5);
        verify_sum(&rig, line_in(&pose, (struct vec3){3 - depth, 0, 1}, (struct vec3){1, 1, -1}),
                   sqrt(3) * depth);
    }
    rig_close(&rig);
}
END_TEST

/* It is only a little shorter than one through the plate. */
START_TEST(chord_that_barely_cuts_a_corner_keeps_its_length)
{
    struct random random = {_i};
    struct affine pose;
    struct rig rig = open_far_block(0.25, &random, _i, &pose);
    for (int i = 0; i < 40; i++) {
        double depth = random_between(&random, 0.475, 0.495);
        verify_sum(&rig, line_in(&pose, (struct vec3){3 - depth, 0, 0.25}, (struct vec3){1, 0, -1}),
                   sqrt(2) * depth);
    }
    rig_close(&rig);
}
END_TEST

/* The faces of the long mothers are known less well than those of the small block that is flush with them. */
START_TEST(flush_daughter_is_not_cut_by_the_rounding_of_its_mothers)
{
    struct random random = {_i};
    struct model *model = model_new();
    struct placement block = placed(add_leaf(model, add_box(model, 0.3, 0.3, 0.3), 1), AFFINE_IDENTITY);
    struct placement cell = placed(add_volume(model, add_box(model, 0.3, 0.3, 0.3), VACUUM, &block, 1),
                                   moved(4000.3 - 0.3, 0, 0));
    struct placement cells[] = {cell, placed(cell.volume, moved(0.3 - 4000.3, 0, 0))};
    struct affine pose =
        place_far_out(model, add_volume(model, add_box(model, 4000.3, 50, 50), VACUUM, cells, 2), &random);
    struct rig rig = rig_open(model, 3e4, "a flush block in pose %d", _i);
    for (int i = 0; i < 40; i++) {
        struct vec3 along = {1, random_between(&random, 0.1, 0.5), 0};
        verify_sum(&rig, line_in(&pose, cell.to_mother.shift, along), 0.6 * vec3_length(along));
    }
    rig_close(&rig);
}
END_TEST

START_TEST(tangent_to_a_bore_keeps_its_gap)
{
    struct random random = {_i};
    struct model *model = model_new();
    struct placement ring =
        placed(add_leaf(model, add_tube(model, 3000.3, 4000, 500, FULL_TURN), 1), random_pose(&random, 100));
    add_volume(model, add_box(model, 8000, 8000, 8000), VACUUM, &ring, 1);
    struct rig rig = rig_open(model, 8000, "a ring in pose %d", _i);
    for (int i = 0; i < 200; i++) {
        double aside = 3000.3 + random_between(&random, -4e-4, 4e-4), gap = 3000.3 * 3000.3 - aside * aside;
        verify_sum(&rig, line_in(&ring.to_mother, (struct vec3){0, aside, 0}, (struct vec3){1, 0, 0}),
                   2 * (sqrt(4000.0 * 4000 - aside * aside) - sqrt(fmax(gap, 0))));
    }
    rig_close(&rig);
}
END_TEST

/* A cube of 60 mm is cut through by the face of a far larger box, as exporters write a half-space. */
START_TEST(huge_cutter_leaves_an_exact_face)
{
    double half = pow(100, 2 + _i % 3);
    bool subtracts = _i < 3;
    struct random random = {_i};
    struct affine pose = random_pose(&random, 0);
    struct model *model = model_new();
    struct operand operands[] = {{add_box(model, 30, 30, 30), pose},
                                 {add_box(model, half, half, half), then(moved(0, 0, half + 0.3), pose)}};
    uint32_t cut = add_boolean(model, subtracts ? SHAPE_SUBTRACTION : SHAPE_INTERSECTION, operands, 2);
    struct placement piece = placed(add_leaf(model, cut, 1), AFFINE_IDENTITY);
    add_volume(model, add_box(model, 100, 100, 100), VACUUM, &piece, 1);
    struct rig rig = rig_open(model, 100, "a cutter of %g mm", half);
    for (int i = 0; i < 20; i++) {
        struct vec3 along = random_point(&random, (struct bounds){{-0.5, -0.5, 1}, {0.5, 0.5, 1}});
        verify_sum(&rig, line_through(pose.shift, affine_direction(&pose, along)),
                   (subtracts ? 30.3 : 29.7) * vec3_length(along));
    }
    rig_close(&rig);
}
END_TEST

START_TEST(rays_from_a_distant_origin_keep_their_aim)
{
    struct random random = {1};
    struct vec3 origin = {1e7, -3e6, 7e6};
    struct model *model = model_new();
    struct placement block = placed(add_leaf(model, add_box(model, 30, 20, 10), 1),
                                    then(random_pose(&random, 10), moved(origin.x, origin.y, origin.z)));
    struct placement blocks[] = {block, placed(block.volume, moved(-origin.x, -origin.y, -origin.z))};
    add_volume(model, add_box(model, 2e7, 2e7, 2e7), VACUUM, blocks, 2);
    struct rig rig = rig_open(model, 100, "a block 10 km out");
    verify_image(&rig, angular_camera(PROJECTION_ETA_PHI, origin, 16), MEASURE_SUM);
    rig_close(&rig);
}
END_TEST

/* The hall's weight is tiny, so what the dense block leaves of it must not drown in rounding. */
START_TEST(light_material_shows_beside_a_dense_one)
{
    static const double weights[MATERIALS] = {0, 1e-7, 0, 0, 0, 0, 0, 20};
    struct model *model = model_new();
    struct placement gap = placed(add_leaf(model, add_box(model, 500.3, 100, 100), 1), AFFINE_IDENTITY);
    struct placement block =
        placed(add_volume(model, add_box(model, 500.3, 200, 200), 7, &gap, 1), moved(777.7, 0, 0));
    add_volume(model, add_box(model, 5000, 5000, 5000), 1, &block, 1);
    struct rig rig = rig_open(model, 5000, "a channel through a block");
    rig.selection.weights = weights;
    verify_sum(&rig, line_through((struct vec3){0, 1, 2}, (struct vec3){1, 0, 0}), 1e4 * 1e-7);
    rig_close(&rig);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("precision");
    tcase_add_loop_test(tests, ray_in_a_shared_face_gets_one_side, 0, COUNT(pairs) * POSES);
    tcase_add_loop_test(tests, ray_in_a_flush_face_gets_one_side, 0, POSES);
    tcase_add_loop_test(tests, thin_foil_far_away_keeps_its_thickness, 0, COUNT(foils) * FOIL_STYLES);
    tcase_add_loop_test(tests, thin_shell_keeps_its_thickness, 0, COUNT(shells) * SHELL_STYLES);
    tcase_add_loop_test(tests, ray_beside_a_far_plate_stays_on_its_side, 0, 6);
    tcase_add_loop_test(tests, ray_beside_a_short_far_mother_stays_on_its_side, 0, 6);
    tcase_add_loop_test(tests, row_of_far_rods_keeps_its_chords, 0, 6);
    tcase_add_loop_test(tests, chord_across_a_corner_keeps_its_length, 0, 6);
    tcase_add_loop_test(tests, chord_that_barely_cuts_a_corner_keeps_its_length, 0, 6);
    tcase_add_loop_test(tests, flush_daughter_is_not_cut_by_the_rounding_of_its_mothers, 0, 6);
    tcase_add_loop_test(tests, tangent_to_a_bore_keeps_its_gap, 0, 6);
    tcase_add_loop_test(tests, huge_cutter_leaves_an_exact_face, 0, 6);
    tcase_add_test(tests, rays_from_a_distant_origin_keep_their_aim);
    tcase_add_test(tests, light_material_shows_beside_a_dense_one);
    return rig_suite("precision", tests);
}
