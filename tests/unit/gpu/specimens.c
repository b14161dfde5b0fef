#include "tests/unit/gpu/specimens.h"

/* Square roots are not constant expressions. */
#define ROOT2 1.4142135623730951
#define ROOT3 1.7320508075688772

/* Exact for sections whose area is at most cubic in the height. */
#define BY_SECTIONS(height, low, middle, high) ((height) / 6.0 * ((low) + 4 * (middle) + (high)))

// clang-format off
#define LIST(type, ...) (const type[]){__VA_ARGS__}, COUNT(((const type[]){__VA_ARGS__}))
#define FULL {0, 2 * PI}
#define X {1, 0, 0}
#define Y {0, 1, 0}
#define Z {0, 0, 1}
#define ARB8(...) {SHAPE_ARB8, .arb8 = {30, {__VA_ARGS__}}}
#define POLYCONE(start, delta, sides, ...) \
    {SHAPE_POLYCONE, .polycone = {{start, delta}, sides, LIST(struct zplane, __VA_ARGS__)}}
#define OUTLINE(start, delta, sides, ...) \
    {SHAPE_OUTLINE, .outline = {{start, delta}, sides, LIST(struct point2, __VA_ARGS__)}}
/* Of area 2800 - 800. */
#define U_SHAPE LIST(struct point2, {-30, -20}, {40, -20}, {40, 20}, {20, 20}, {20, 0}, {-20, 0}, {-20, 20}, {-30, 20})

static const struct specimen specimens[] = {
    {"box", {SHAPE_BOX, .box = {10, 20, 30}},
     48000, {0, 0, 0}, {1, 1, 0}, 20 * ROOT2},
    {"trd", ARB8({-10, -30}, {-10, 30}, {10, 30}, {10, -30}, {-20, -10}, {-20, 10}, {20, 10}, {20, -10}),
     BY_SECTIONS(60, 1200, 1200, 800), {0, 3, 15}, X, 35},
    {"para, anticlockwise", ARB8({-30, -20}, {10, -20}, {20, 10}, {-20, 10}, {-20, -10}, {20, -10}, {30, 20}, {-10, 20}),
     1200 * 60, {0, 0, 0}, {1, 1, 6}, 10 * 6.164414002968976},
    {"pyramid", ARB8({-20, -20}, {-20, 20}, {20, 20}, {20, -20}, {0, 0}, {0, 0}, {0, 0}, {0, 0}),
     1600 * 20, {10, 0, 0}, Z, 30},
    {"ridge", ARB8({-20, 0}, {-20, 0}, {20, 0}, {20, 0}, {-20, -30}, {-20, 30}, {20, 30}, {20, -30}),
     2400 * 30, {1, 0, 0}, Y, 30},
    {"twisted arb8", ARB8({-20, -20}, {-20, 20}, {20, 20}, {20, -20}, {-20, 20}, {20, 20}, {20, -20}, {-20, -20}),
     BY_SECTIONS(60, 1600, 800, 1600), {0, 5, 0}, X, 30},
    {"arb8 with one twisted side", ARB8({0, 0}, {0, 20}, {20, 20}, {20, 0}, {0, 0}, {0, 20}, {40, 20}, {20, 0}),
     500 * 60, {0, 10, 0}, X, 25},
    {"tet", {SHAPE_TET, .tet = {{0, 0, 0}, {30, 0, 0}, {0, 40, 0}, {0, 0, 50}}},
     10000, {7.5, 10, 0}, Z, 25},

    {"rod", POLYCONE(0, 2 * PI, 0, {-30, 0, 50}, {30, 0, 50}),
     PI * 2500 * 60, {0, 30, 0}, X, 80},
    {"tube", POLYCONE(1, 2 * PI, 0, {-30, 40, 50}, {30, 40, 50}),
     PI * 900 * 60, {0, 0, 0}, {2, 0, 1}, 20 * 1.118033988749895},
    {"quarter tube", POLYCONE(0, PI / 2, 0, {-30, 20, 50}, {30, 20, 50}),
     PI * 2100 * 15, {0, 30, 0}, X, 40},
    {"half rod", POLYCONE(PI / 2, PI, 0, {-30, 0, 50}, {30, 0, 50}),
     PI * 2500 * 30, {0, 40, 0}, X, 30},
    {"three quarters of a rod", POLYCONE(PI / 4, 1.5 * PI, 0, {-30, 0, 50}, {30, 0, 50}),
     PI * 2500 * 45, {30, 0, 0}, Y, 20},
    {"cone to an apex", POLYCONE(0, 2 * PI, 0, {-30, 0, 30}, {30, 0, 0}),
     PI * 900 * 20, {10, 0, 0}, Z, 40},
    {"funnel", POLYCONE(-PI, 1.5 * PI, 0, {-20, 0, 10}, {20, 40, 50}),
     0.75 * PI * BY_SECTIONS(40, 100, 500, 900), {0, -25, 0}, Z, 10},
    {"polycone with steps and a waist",
     POLYCONE(0, 2 * PI, 0, {-40, 10, 30}, {-20, 10, 30}, {-20, 0, 20}, {0, 0, 0}, {20, 0, 20}, {20, 0, 40}, {30, 0, 40}),
     PI * (800 * 20 + 2 * 400 * 20 / 3.0 + 1600 * 10), {15, 0, 0}, Z, 20 + 5 + 5 + 10},
    {"square pipe", POLYCONE(PI / 4, 2 * PI, 4, {-30, 10, 30}, {30, 10, 30}),
     3200 * 60, {0, 5, 0}, X, 40},
    {"hexagonal spire", POLYCONE(0, 2 * PI, 6, {-30, 0, 30}, {0, 0, 30}, {30, 0, 0}),
     2 * ROOT3 * 900 * 40, {0, 0, -10}, X, 120 / ROOT3},
    {"three sides of a square", POLYCONE(PI / 4, 1.5 * PI, 3, {-20, 10, 20}, {20, 10, 40}),
     3 * BY_SECTIONS(40, 300, 800, 1500), {0, 5, 0}, X, 20},
    {"one side", POLYCONE(-PI / 4, PI / 2, 1, {-20, 0, 30}, {20, 0, 30}),
     900 * 40, {20, 0, 0}, Y, 40},
    {"polyhedra of many sides", POLYCONE(0, 2 * PI, 90, {-30, 20, 40}, {30, 20, 40}),
     90 * 0.03492076949174773 * 1200 * 60, {0, 0, 0}, Y, 40},

    {"ring with an undercut",
     OUTLINE(0, 2 * PI, 0, {10, -20}, {40, -20}, {40, 20}, {30, 20}, {30, -10}, {20, -10}, {20, 10}, {10, 10}),
     PI * (1500 * 10 + 700 * 30 + 300 * 20), {0, 0, 0}, X, 40},
    {"arrowhead on the axis", OUTLINE(0, PI, 0, {0, 0}, {0, 30}, {30, -30}),
     PI * 900 * (60 - 30) / 6, {0, 10, 0}, Z, 20},
    {"square ring of diamond section", OUTLINE(PI / 4, 2 * PI, 4, {20, 0}, {30, 10}, {40, 0}, {30, -10}),
     200 * 8 * 30, {0, 3, 5}, X, 20},

    {"cut tube", {SHAPE_CUT_TUBE, .cut_tube = {10, 20, 40, FULL, {0, -0.6, -0.8}, {ROOT2 / 2, 0, ROOT2 / 2}}},
     PI * 300 * 80, {15, 0, 0}, Z, 65},
    {"half a cut rod", {SHAPE_CUT_TUBE, .cut_tube = {0, 20, 30, {-PI / 2, PI}, {0, 0, -1}, {-ROOT2 / 2, 0, ROOT2 / 2}}},
     PI * 200 * 60 + 2 * 8000 / 3.0, {10, 5, 0}, Z, 70},

    {"orb", {SHAPE_SPHERE, .sphere = {0, 50, FULL, 0, PI}},
     4 * PI / 3 * 125000, {0, 0, 30}, {1, 1, 0}, 80},
    {"hemispherical shell", {SHAPE_SPHERE, .sphere = {30, 50, FULL, PI / 2, PI}},
     2 * PI / 3 * 98000, {0, 0, 0}, {1, 2, 3}, 20},
    {"spherical cone", {SHAPE_SPHERE, .sphere = {0, 50, FULL, 0, PI / 4}},
     2 * PI / 3 * 125000 * (1 - ROOT2 / 2), {30, 0, 0}, Z, 10},
    {"southern cone", {SHAPE_SPHERE, .sphere = {10, 50, FULL, 0.75 * PI, PI}},
     2 * PI / 3 * 124000 * (1 - ROOT2 / 2), {0, 0, -20}, X, 40},
    {"belt with a wedge", {SHAPE_SPHERE, .sphere = {20, 50, {0, 1.5 * PI}, PI / 4, 0.75 * PI}},
     PI / 2 * 117000 * ROOT2, {0, 30, 0}, Z, 60},
    {"northern band", {SHAPE_SPHERE, .sphere = {0, 50, FULL, PI / 6, PI / 4}},
     2 * PI / 3 * 125000 * (ROOT3 - ROOT2) / 2, {10, 0, 0}, Z, 10 * (ROOT3 - 1)},

    {"torus", {SHAPE_TORUS, .torus = {0, 10, 40, FULL}},
     2 * PI * PI * 40 * 100, {0, 0, 6}, X, 32},
    {"torus without a hole", {SHAPE_TORUS, .torus = {0, 30, 30, FULL}},
     2 * PI * PI * 30 * 900, {0, 12, 0}, Z, 48},
    {"bent pipe across azimuth 0", {SHAPE_TORUS, .torus = {10, 20, 40, {-PI / 4, PI}}},
     PI * PI * 40 * 300, {0, 0, 0}, X, 20},

    {"eltube", {SHAPE_ELTUBE, .eltube = {50, 20, 30}},
     PI * 1000 * 60, {30, 0, 0}, Y, 32},
    {"ellipsoid", {SHAPE_ELLIPSOID, .ellipsoid = {{20, 30, 50}, -50, 50}},
     4 * PI / 3 * 30000, {0, 0, 30}, X, 32},
    {"cut ellipsoid", {SHAPE_ELLIPSOID, .ellipsoid = {{20, 30, 50}, -10, 30}},
     PI * 600 * BY_SECTIONS(40, 0.96, 0.96, 0.64), {1, 2, 0}, Z, 40},
    {"elcone to its apex", {SHAPE_ELCONE, .elcone = {0.5, 1, 30, 30}},
     PI * 0.5 * 3600 * 20, {5, 0, 0}, Z, 50},
    {"cut elcone", {SHAPE_ELCONE, .elcone = {1, 0.5, 40, 20}},
     PI * 0.5 * BY_SECTIONS(40, 3600, 1600, 400), {0, 0, 10}, Y, 30},
    {"paraboloid to its vertex", {SHAPE_PARABOLOID, .paraboloid = {0, 40, 20}},
     PI * 800 * 40, {20, 0, 0}, Z, 30},
    {"cut paraboloid", {SHAPE_PARABOLOID, .paraboloid = {10, 50, 30}},
     PI * 1300 * 60, {0, 20, 0}, X, 60},
    {"hype", {SHAPE_HYPE, .hype = {0, 30, 0, 1, 40}},
     PI * BY_SECTIONS(80, 2500, 900, 2500), {0, 0, 30}, X, 60 * ROOT2},
    {"hollow hype", {SHAPE_HYPE, .hype = {20, 30, 0.5, 1, 30}},
     PI * BY_SECTIONS(60, 1175, 500, 1175), {0, 0, 0}, Y, 20},
    {"hype about a double cone", {SHAPE_HYPE, .hype = {0, 40, 1, 0, 30}},
     PI * BY_SECTIONS(60, 700, 1600, 700), {10, 0, 0}, Z, 20},

    {"xtru", {SHAPE_XTRU, .xtru = {U_SHAPE, LIST(struct xtru_section, {-30, 1, {0, 0}}, {30, 1, {0, 0}})}},
     2000 * 60, {0, 10, 0}, X, 30},
    {"xtru that leans, steps and ends in a point",
     {SHAPE_XTRU, .xtru = {U_SHAPE, LIST(struct xtru_section, {-30, 1, {10, 0}}, {0, 1, {0, 10}}, {0, 0.5, {0, 0}}, {30, 0, {0, 0}})}},
     2000 * 30 + 500 * 10, {0, -2, 15}, X, 17.5},
    {"octahedron",
     {SHAPE_MESH, .mesh = {LIST(struct vec3, {30, 0, 0}, {0, 30, 0}, {-30, 0, 0}, {0, -30, 0}, {0, 0, 30}, {0, 0, -30}),
                           (const uint32_t[]){0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4, 1, 0, 5, 2, 1, 5, 3, 2, 5, 0, 3, 5}, 8}},
     4 * 27000 / 3.0, {5, 10, 0}, Z, 30},
    {"dented mesh",
     {SHAPE_MESH, .mesh = {LIST(struct vec3, {30, 0, 0}, {0, 30, 0}, {-30, 0, 0}, {0, -30, 0}, {0, 0, 60}, {0, 0, 30}),
                           (const uint32_t[]){0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4, 1, 0, 5, 2, 1, 5, 3, 2, 5, 0, 3, 5}, 8}},
     1800 * 10, {0, 2, 20}, X, 20},

    {"twisted box", {SHAPE_TWISTED_TRAP, .twisted_trap = {PI / 3, 30, {10, 10}, {30, 30}, {30, 30}, 0, {0, 0}}},
     1200 * 60, {0, 0, 15}, Y, 20 / 0.9659258262890683},
    {"box twisted by half a turn", {SHAPE_TWISTED_TRAP, .twisted_trap = {-PI, 30, {10, 10}, {40, 40}, {40, 40}, 0, {0, 0}}},
     1600 * 60, {20, 0, 0}, Z, 20},
    {"twisted trap", {SHAPE_TWISTED_TRAP, .twisted_trap = {1, 30, {10, 20}, {10, 20}, {20, 30}, 0.5, {0.3, -0.2}}},
     BY_SECTIONS(60, 600, 1200, 2000), {0, 7.5, 0}, X, 45},
    {"twisted tube", {SHAPE_TWISTED_TUBE, .twisted_tube = {20, 40, -30, 30, 1 / 30.0, PI / 2}},
     PI / 4 * 1200 * BY_SECTIONS(60, 2, 1, 2), {0, 0, 0}, X, 20},
    {"wide twisted tube", {SHAPE_TWISTED_TUBE, .twisted_tube = {0, 30, -10, 40, -0.025, 1.5 * PI}},
     0.75 * PI * 900 * BY_SECTIONS(50, 1.0625, 1.140625, 2), {0, 0, 30}, Y, 75},
};
// clang-format on

size_t specimen_count(void)
{
    return COUNT(specimens);
}

const struct specimen *specimen_at(size_t index)
{
    return &specimens[index];
}
