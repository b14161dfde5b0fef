#include "tests/unit/gpu/generate.h"

/* What each maker of a solid draws on. */
struct dice {
    struct model *model;
    struct random *random;
    double size;
};

static bool chance(const struct dice *dice, uint32_t one_in)
{
    return random_below(dice->random, one_in) == 0;
}

static double number(const struct dice *dice, double low, double high)
{
    return random_between(dice->random, low, high);
}

static double length(const struct dice *dice)
{
    return dice->size * number(dice, 0.3, 1);
}

static double bore(const struct dice *dice, double rmax)
{
    return chance(dice, 3) ? 0 : rmax * number(dice, 0.1, 0.95);
}

static struct vec3 lengths(const struct dice *dice)
{
    return vec3_scale(random_point(dice->random, (struct bounds){{0.3, 0.3, 0.3}, {1, 1, 1}}), dice->size);
}

static struct wedge wedge(const struct dice *dice)
{
    double start = number(dice, -2 * PI, 2 * PI);
    return (struct wedge){start, chance(dice, 3) ? 2 * PI : number(dice, 0.3, 2 * PI)};
}

static unsigned sides(const struct dice *dice)
{
    return chance(dice, 2) ? 0 : 4 + random_below(dice->random, 9);
}

/* A star about (x, 0), in either winding. */
static const struct point2 *star(const struct dice *dice, size_t count, double x, double reach)
{
    struct point2 points[16];
    double step = (chance(dice, 2) ? 2 : -2) * PI / count;
    for (size_t i = 0; i < count; i++) {
        double angle = step * (i + number(dice, 0, 0.8)), r = reach * number(dice, 0.3, 1);
        points[i] = (struct point2){x + r * cos(angle), r * sin(angle)};
    }
    return model_keep(dice->model, points, count, sizeof *points);
}

static struct shape make_box(const struct dice *dice)
{
    return (struct shape){SHAPE_BOX, .box = lengths(dice)};
}

static struct shape make_arb8(const struct dice *dice)
{
    struct shape shape = {SHAPE_ARB8, .arb8.half_z = length(dice)};
    double twist = chance(dice, 2) ? 0 : number(dice, -0.4, 0.4), winding = chance(dice, 2) ? 1 : -1;
    for (int end = 0; end < 2; end++) {
        struct vec3 half = lengths(dice);
        double lean = dice->size * number(dice, -0.3, 0.3), angle = end * twist;
        for (int i = 0; i < 4; i++) {
            double x = i < 2 ? -half.x : half.x, y = winding * (i % 3 ? half.y : -half.y);
            shape.arb8.corners[4 * end + i] =
                (struct point2){lean + x * cos(angle) - y * sin(angle), x * sin(angle) + y * cos(angle)};
        }
    }
    return shape;
}

static struct shape make_tet(const struct dice *dice)
{
    struct shape shape = {SHAPE_TET, .tet = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}}};
    struct affine pose = random_pose(dice->random, 0);
    for (int i = 0; i < 4; i++)
        shape.tet[i] = affine_point(&pose, vec3_scale(shape.tet[i], length(dice)));
    return shape;
}

static struct shape make_polycone(const struct dice *dice)
{
    struct zplane planes[7];
    size_t count = 2 + random_below(dice->random, 6);
    for (size_t i = 0; i < count; i++) {
        bool straight = i > 0 && chance(dice, 3), step = i > 0 && i % 2 == 0 && chance(dice, 3);
        double rmax = length(dice);
        planes[i] = straight ? planes[i - 1] : (struct zplane){0, bore(dice, rmax), rmax};
        planes[i].z = step ? planes[i - 1].z : dice->size * (2.0 * i / (count - 1) - 1);
    }
    struct shape shape = {SHAPE_POLYCONE, .polycone = {.phi = wedge(dice), .count = count}};
    shape.polycone.sides = sides(dice);
    shape.polycone.planes = model_keep(dice->model, planes, count, sizeof *planes);
    return shape;
}

static struct shape make_outline(const struct dice *dice)
{
    struct shape shape = {SHAPE_OUTLINE, .outline.phi = wedge(dice)};
    shape.outline.sides = sides(dice);
    shape.outline.count = 4 + random_below(dice->random, 9);
    shape.outline.points = star(dice, shape.outline.count, 0.6 * dice->size, 0.6 * dice->size);
    return shape;
}

static struct shape make_cut_tube(const struct dice *dice)
{
    struct shape shape = {SHAPE_CUT_TUBE, .cut_tube = {.rmax = length(dice), .half_z = dice->size}};
    shape.cut_tube.rmin = bore(dice, shape.cut_tube.rmax);
    shape.cut_tube.phi = wedge(dice);
    struct bounds tilts = {{-0.5, -0.5, 1}, {0.5, 0.5, 1}};
    shape.cut_tube.high = vec3_unit(random_point(dice->random, tilts));
    shape.cut_tube.low = vec3_scale(vec3_unit(random_point(dice->random, tilts)), -1);
    return shape;
}

static struct shape make_sphere(const struct dice *dice)
{
    struct shape shape = {SHAPE_SPHERE, .sphere = {bore(dice, dice->size), dice->size}};
    shape.sphere.phi = wedge(dice);
    shape.sphere.theta_min = chance(dice, 2) ? 0 : number(dice, 0, 2.6);
    shape.sphere.theta_max = chance(dice, 2) ? PI : number(dice, shape.sphere.theta_min + 0.3, PI);
    return shape;
}

static struct shape make_torus(const struct dice *dice)
{
    struct shape shape = {SHAPE_TORUS, .torus = {.rmax = 0.9 * length(dice), .rtor = dice->size}};
    shape.torus.rmin = bore(dice, shape.torus.rmax);
    shape.torus.phi = wedge(dice);
    return shape;
}

static struct shape make_quadric(const struct dice *dice)
{
    struct vec3 a = lengths(dice);
    double share = number(dice, 0.2, 1);
    const struct shape choices[] = {
        {SHAPE_ELTUBE, .eltube = a},
        {SHAPE_ELLIPSOID, .ellipsoid = {a, -a.z, share * a.z}},
        {SHAPE_ELCONE, .elcone = {0.7 * a.x / a.z, 0.7 * a.y / a.z, a.z, share * a.z}},
        {SHAPE_PARABOLOID, .paraboloid = {0.9 * share * a.x, a.x, a.z}},
        {SHAPE_HYPE, .hype = {0.9 * share * a.x, a.x, share * a.y / a.z, a.y / a.z, a.z}},
    };
    return choices[random_below(dice->random, COUNT(choices))];
}

static struct shape make_xtru(const struct dice *dice)
{
    struct xtru_section sections[4];
    size_t count = 2 + random_below(dice->random, 3);
    bool straight = chance(dice, 3);
    for (size_t i = 0; i < count; i++) {
        struct vec3 draw = straight ? (struct vec3){0} : random_point(dice->random, cube_bounds(0.3));
        sections[i] = (struct xtru_section){
            dice->size * (2.0 * i / (count - 1) - 1), 1 + draw.z, {dice->size * draw.x, dice->size * draw.y}};
    }
    struct shape shape = {SHAPE_XTRU, .xtru.count = 4 + random_below(dice->random, 13)};
    shape.xtru.points = star(dice, shape.xtru.count, 0, dice->size);
    shape.xtru.sections = model_keep(dice->model, sections, count, sizeof *sections);
    shape.xtru.section_count = count;
    return shape;
}

/* Two pyramids over one star. */
static struct shape make_mesh(const struct dice *dice)
{
    enum { RIM = 7 };
    struct vec3 vertices[RIM + 2] = {[RIM] = {0, 0, dice->size}, {0, 0, -length(dice)}};
    uint32_t triangles[2 * RIM][3];
    for (uint32_t i = 0; i < RIM; i++) {
        double r = length(dice), angle = 2 * PI * i / RIM;
        vertices[i] = (struct vec3){r * cos(angle), r * sin(angle), dice->size * number(dice, -0.2, 0.2)};
        triangles[i][0] = triangles[RIM + i][1] = i;
        triangles[i][1] = triangles[RIM + i][0] = (i + 1) % RIM;
        triangles[i][2] = RIM;
        triangles[RIM + i][2] = RIM + 1;
    }
    return (struct shape){
        SHAPE_MESH, .mesh = {model_keep(dice->model, vertices, 1, sizeof vertices), COUNT(vertices),
                             model_keep(dice->model, triangles, 1, sizeof triangles), COUNT(triangles)}};
}

static struct shape make_twisted_trap(const struct dice *dice)
{
    struct vec3 low = vec3_scale(lengths(dice), 0.8), high = vec3_scale(lengths(dice), 0.8);
    struct vec3 lean = random_point(dice->random, cube_bounds(0.2));
    double twist = number(dice, -PI / 2, PI / 2);
    return (struct shape){
        SHAPE_TWISTED_TRAP,
        .twisted_trap = {
            twist, dice->size, {low.y, high.y}, {low.x, high.x}, {low.z, high.z}, lean.z, {lean.x, lean.y}}};
}

static struct shape make_twisted_tube(const struct dice *dice)
{
    struct vec3 a = lengths(dice);
    double rmin = bore(dice, a.x), rate = number(dice, -1, 1) / dice->size, phi = number(dice, 0.3, 6);
    return (struct shape){SHAPE_TWISTED_TUBE, .twisted_tube = {rmin, a.x, -a.y, a.z, rate, phi}};
}

uint32_t add_random_primitive(struct model *model, struct random *random, double size)
{
    static struct shape (*const makers[])(const struct dice *) = {
        make_box,     make_arb8,    make_arb8,     make_tet,    make_polycone,     make_polycone,
        make_outline, make_xtru,    make_cut_tube, make_sphere, make_torus,        make_quadric,
        make_quadric, make_quadric, make_mesh,     make_box,    make_twisted_trap, make_twisted_tube,
    };
    struct dice dice = {model, random, size};
    return add_shape(model, makers[random_below(random, COUNT(makers))](&dice));
}

uint32_t add_random_boolean(struct model *model, struct random *random, double size, int depth)
{
    static const enum shape_kind kinds[] = {SHAPE_UNION, SHAPE_UNION, SHAPE_SUBTRACTION, SHAPE_SUBTRACTION,
                                            SHAPE_INTERSECTION};
    if (depth == 0)
        return add_random_primitive(model, random, size);
    enum shape_kind kind = kinds[random_below(random, COUNT(kinds))];
    struct operand operands[4];
    size_t count = kind == SHAPE_INTERSECTION ? 2 : 2 + random_below(random, 3);
    for (size_t i = 0; i < count; i++) {
        operands[i].shape =
            add_random_boolean(model, random, size, i ? (int)random_below(random, depth) : depth - 1);
        operands[i].to_parent = random_pose(random, 0.2 * size);
        if (random_below(random, 4) == 0)
            operands[i].to_parent = then(stretched(0.6, 1.1, 0.8), operands[i].to_parent);
    }
    return add_boolean(model, kind, operands, count);
}

/* How a kind of tree gets its solids and puts them in a mother of the given size. */
struct tree_style {
    uint32_t (*shape)(struct model *model, struct random *random, double size);
    struct affine (*pose)(struct random *random, double reach);
};

static struct model *grow_tree(uint64_t seed, struct tree_style style)
{
    enum { KINDS = 3, MOST_DAUGHTERS = 9 };
    static const double sizes[] = {20, 30, 50, TREE_REACH};
    struct random random = {seed};
    struct model *model = model_new();
    for (uint32_t level = 0; level < COUNT(sizes); level++) {
        bool world = level + 1 == COUNT(sizes);
        double size = sizes[level];
        for (int kind = 0; kind < (world ? 1 : KINDS); kind++) {
            struct placement daughters[MOST_DAUGHTERS];
            size_t count = world ? MOST_DAUGHTERS : level ? 1 + random_below(&random, 5) : 0;
            for (size_t i = 0; i < count; i++) {
                uint32_t volume = (level - 1) * KINDS + random_below(&random, KINDS);
                daughters[i] = placed(volume, style.pose(&random, 0.7 * size));
            }
            uint32_t shape = world ? add_box(model, size, size, size) : style.shape(model, &random, size);
            add_volume(model, shape, random_below(&random, MATERIALS), daughters, count);
        }
    }
    return model;
}

static uint32_t any_shape(struct model *model, struct random *random, double size)
{
    return add_random_boolean(model, random, size, random_below(random, 4) == 0);
}

struct model *random_tree(uint64_t seed)
{
    return grow_tree(seed, (struct tree_style){any_shape, random_pose});
}

static struct vec3 grid_point(struct random *random, struct bounds box)
{
    struct vec3 p = random_point(random, box);
    return (struct vec3){10 * round(p.x / 10), 10 * round(p.y / 10), 10 * round(p.z / 10)};
}

static uint32_t grid_shape(struct model *model, struct random *random, double size)
{
    struct vec3 half = grid_point(random, (struct bounds){{10, 10, 10}, {size, size, size}});
    if (random_below(random, 3))
        return add_box(model, half.x, half.y, half.z);
    return add_tube(model, half.x - 10, half.x, half.z,
                    (struct wedge){0, (1 + random_below(random, 4)) * PI / 2});
}

static struct affine grid_pose(struct random *random, double reach)
{
    struct affine pose = turned(AFFINE_IDENTITY.row[random_below(random, 3)], PI / 2);
    if (random_below(random, 2))
        pose = stretched(1, random_below(random, 2) ? 1 : -1, 1);
    pose.shift = grid_point(random, cube_bounds(reach));
    return pose;
}

struct model *random_grid_tree(uint64_t seed)
{
    return grow_tree(seed, (struct tree_style){grid_shape, grid_pose});
}
