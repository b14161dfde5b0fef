/* The model builder, used as a reader of any format would use it. */
#include "gpu/model/materials.h"
#include "gpu/model/primitives.h"
#include "gpu/model/volumes.h"
#include "gpu/scene.h"
#include "tests/unit/gdml/sample.h"

_Static_assert((int)MODEL_MAX_DEPTH <= (int)SCENE_MAX_DEPTH, "a scene holds any model's depth");

static const struct model_site nowhere = {0};

static struct model_material *add_element(struct model_builder *builder, const char *name, long z,
                                          double density)
{
    struct model_material *named =
        model_define(builder, MODEL_SITE("material", nowhere.source), name, sizeof *named);
    struct mixture mixture = {0};
    model_check_density(builder, nowhere, density);
    mixture_add(builder, &mixture, *matter_element_by_z(z), 1);
    model_add_material(builder, named, mixture_finish(builder, nowhere, &mixture, density));
    model_end_definition(builder, &named->definition);
    free(mixture.parts.items);
    return named;
}

static struct model_solid *add_solid(struct model_builder *builder, struct shape shape)
{
    struct model_solid *solid =
        model_define(builder, MODEL_SITE(shape.type, nowhere.source), "s", sizeof *solid);
    shape_check(builder, nowhere, &shape);
    model_add_solid(builder, solid, &shape);
    model_end_definition(builder, &solid->definition);
    return solid;
}

/* It is named V, and holds `inside` unless that is NULL. */
static struct model_logical *add_volume(struct model_builder *builder, struct shape shape,
                                        struct model_material *material, struct model_logical *inside)
{
    struct model_solid *solid = add_solid(builder, shape);
    struct model_logical *volume = model_define(builder, nowhere, "V", sizeof *volume);
    struct model_open_volume open = {0};
    volume->solid = model_refer_to(&solid->definition, nowhere.source);
    volume->material = model_refer_to(&material->definition, nowhere.source);
    ck_assert(model_begin_volume(builder, &open, volume));
    if (inside)
        model_place(builder, &open, nowhere.source,
                    (struct model_daughter){model_refer_to(&inside->definition, nowhere.source),
                                            .to_mother = AFFINE_IDENTITY});
    model_end_volume(builder, &open);
    free(open.daughters.items);
    return volume;
}

static struct model *build(struct shape inner, bool is_placed, struct error *err)
{
    struct model_builder builder;
    ck_assert(model_builder_init(&builder, NULL, NULL, err));
    struct model_logical *daughter = add_volume(&builder, inner, add_element(&builder, "m", 26, 7.874), NULL);
    struct shape box = {.kind = SHAPE_BOX, .type = "box", .box = {100, 100, 100}};
    struct model_logical *world =
        add_volume(&builder, box, add_element(&builder, "m", 7, 1e-3), is_placed ? daughter : NULL);
    struct model *model = model_builder_finish(&builder, world);
    model_builder_free(&builder);
    return model;
}

static const struct shape bad_torus = {.kind = SHAPE_TORUS, .type = "torus", .torus = {0, 5, 2, {0, 1}}};

START_TEST(names_are_made_unique)
{
    struct error err;
    struct model *model =
        build((struct shape){.kind = SHAPE_BOX, .type = "box", .box = {1, 2, 3}}, true, &err);
    ck_assert_ptr_nonnull(model);
    ck_assert_ptr_null(model_broken_promise(model));
    ck_assert_ptr_eq(volume_named(model, "V~2"), &model->volumes.items[model->world]);
    ck_assert_ptr_eq(volume_named(model, "V"), &model->volumes.items[daughter_of(model, "V~2", 0)->volume]);
    ck_assert_double_eq_tol(material_named(model, "m")->x0, 17.57, 0.01);
    ck_assert_double_eq(material_named(model, "m~2")->density, 1e-3);
    model_free(model);
}
END_TEST

START_TEST(an_invalid_shape_is_an_error_only_in_the_world)
{
    struct error err;
    ck_assert_ptr_null(build(bad_torus, true, &err));
    assert_holds(err.message, "torus \"s\": its dimensions are invalid");
    struct model *model = build(bad_torus, false, &err);
    ck_assert_ptr_nonnull(model);
    ck_assert_ptr_nonnull(warning_with(model, "unused-fault", "torus"));
    model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("builder");
    TCase *tests = tcase_create("builder");
    tcase_add_test(tests, names_are_made_unique);
    tcase_add_test(tests, an_invalid_shape_is_an_error_only_in_the_world);
    suite_add_tcase(suite, tests);
    return suite;
}
