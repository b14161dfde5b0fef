/* Text that is not UTF-8, numbers in headers, and PNG files as libpng reads them back. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/jsonx.h"
#include "api/encode/picture.h"
#include "tests/unit/suite.h"

#define BAD REPLACEMENT_CHARACTER

static const struct {
    const char *bytes, *in_json, *printable;
} texts[] = {
    {"é€😀", "é€😀", "é€😀"},
    {"a\n\033", "a\n\033", "a" BAD BAD},
    {"\xc2\x9b", "\xc2\x9b", BAD},              /* a control character of two bytes */
    {"x\xe2\x82", "x" BAD BAD, "x" BAD BAD},    /* cut short */
    {"\xc0\xaf", BAD BAD, BAD BAD},             /* too long a form */
    {"\xed\xa0\x80", BAD BAD BAD, BAD BAD BAD}, /* a surrogate */
    {"\xf8\x90\x80\x80", BAD BAD BAD BAD, BAD BAD BAD BAD},
    {"\xf4\x90\x80\x80", BAD BAD BAD BAD, BAD BAD BAD BAD}, /* past the last character */
};

START_TEST(any_bytes_become_text)
{
    json_t *string = jsonx_text(texts[_i].bytes);
    ck_assert_str_eq(json_string_value(string), texts[_i].in_json);
    json_decref(string);
    struct text_buffer text = {0};
    text_add_printable(&text, texts[_i].bytes, strlen(texts[_i].bytes));
    ck_assert_str_eq(text.bytes.items, texts[_i].printable);
    free(text.bytes.items);
}
END_TEST

START_TEST(numbers_are_brief_and_exact)
{
    struct text_buffer text = {0};
    text_add_numbers(&text, (const double[]){-0.0, 0.1, 0.1 + 0.2, -16000}, 4);
    ck_assert_str_eq(text.bytes.items, "0,0.1,0.30000000000000004,-16000");
    text_format(&text, "%1000s", "!");
    ck_assert_uint_eq(strlen(text.bytes.items), 1032);
    free(text.bytes.items);
}
END_TEST

/* Noise does not deflate, so the larger ones take several strips, bands and chunks. */
static const struct {
    enum picture_kind kind;
    uint32_t width, height, format;
} pictures[] = {
    {PICTURE_GRAY, 1, 1, PNG_FORMAT_GRAY},
    {PICTURE_GRAY, 1023, 384, PNG_FORMAT_GRAY},
    {PICTURE_GRAY, 1, 65536, PNG_FORMAT_GRAY},
    {PICTURE_GRAY16, 333, 401, PNG_FORMAT_LINEAR_Y},
    {PICTURE_GRAY16, 1, 2, PNG_FORMAT_LINEAR_Y},
    {PICTURE_RGB, 65536, 3, PNG_FORMAT_RGB},
    {PICTURE_RGB, 17, 5, PNG_FORMAT_RGB},
    {PICTURE_GRAY, 2047, 1301, PNG_FORMAT_GRAY},
    {PICTURE_GRAY16, 700, 599, PNG_FORMAT_LINEAR_Y},
    {PICTURE_RGB, 400000, 2, PNG_FORMAT_RGB},
};

START_TEST(a_png_keeps_every_pixel)
{
    uint32_t width = pictures[_i].width, height = pictures[_i].height;
    size_t size = (size_t)width * height * PNG_IMAGE_PIXEL_SIZE(pictures[_i].format);
    unsigned char *pixels = malloc(size), *read_back = malloc(size);
    unsigned seed = 1;
    for (size_t i = 0; i < size; i++)
        pixels[i] = (unsigned char)(rand_r(&seed) >> 8);
    struct text_buffer file = {0};
    const struct picture picture = {pictures[_i].kind, width, height, .pixels = pixels};
    picture_write_png(&file, &picture, 3);
    struct text_buffer serial = {0};
    picture_write_png(&serial, &picture, 1);
    ck_assert(serial.bytes.count == file.bytes.count &&
              memcmp(serial.bytes.items, file.bytes.items, file.bytes.count) == 0);
    free(serial.bytes.items);
    ck_assert(!file.failed);
    png_image image = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_memory(&image, file.bytes.items, file.bytes.count));
    ck_assert(image.width == width && image.height == height && image.format == pictures[_i].format);
    ck_assert(png_image_finish_read(&image, NULL, read_back, 0, NULL));
    ck_assert_msg(!image.warning_or_error, "%s", image.message);
    ck_assert(memcmp(pixels, read_back, size) == 0);
    free(file.bytes.items);
    free(pixels);
    free(read_back);
}
END_TEST

/* The blocks that are kept move the encoder's state to another address each time. */
START_TEST(a_picture_always_gives_the_same_file)
{
    enum { SIDE = 24, TRIES = 8000 };
    static void *kept[TRIES];
    uint8_t pixels[SIDE * SIDE];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = i < 200 || i * i % 7 > 1 ? 0 : (uint8_t)(i * i / 3);
    const struct picture picture = {.kind = PICTURE_GRAY, .width = SIDE, .height = SIDE, .pixels = pixels};
    struct text_buffer first = {0};
    picture_write_png(&first, &picture, 1);
    size_t different = 0;
    for (size_t i = 0; i < TRIES; i++) {
        struct text_buffer file = {0};
        kept[i] = malloc(1 << 16);
        picture_write_png(&file, &picture, 1);
        different += file.bytes.count != first.bytes.count ||
                     memcmp(file.bytes.items, first.bytes.items, first.bytes.count) != 0;
        free(file.bytes.items);
    }
    for (size_t i = 0; i < TRIES; i++)
        free(kept[i]);
    free(first.bytes.items);
    ck_assert_uint_eq(different, 0);
}
END_TEST

START_TEST(numbers_are_rounded_as_printf_rounds_them)
{
    static const double edges[] = {0,         1,    -10,    0.1,     1e-4, 1e-5, 1e-9, 0.99999999999999989,
                                   9999999.6, 1e15, 5e-324, INFINITY};
    unsigned short seed[3] = {(unsigned short)_i};
    for (size_t i = 0; i < 5000; i++) {
        double number = (erand48(seed) - 0.5) * pow(10, floor(30 * erand48(seed)) - 12);
        char want[32];
        snprintf(want, sizeof want, "%.*e", (int)(i % 15), number);
        number = i < COUNT(edges) ? edges[i] : (int)(i % 15) < _i ? strtod(want, NULL) : number;
        snprintf(want, sizeof want, "%.*g", _i, number);
        struct text_buffer text = {0};
        text_add_rounded(&text, number, _i);
        ck_assert_str_eq(text.bytes.items, want);
        free(text.bytes.items);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("encode");
    TCase *tests = tcase_create("all");
    tcase_add_loop_test(tests, any_bytes_become_text, 0, COUNT(texts));
    tcase_add_test(tests, numbers_are_brief_and_exact);
    tcase_add_loop_test(tests, numbers_are_rounded_as_printf_rounds_them, 7, 16);
    tcase_add_loop_test(tests, a_png_keeps_every_pixel, 0, COUNT(pictures));
    tcase_add_test(tests, a_picture_always_gives_the_same_file);
    suite_add_tcase(suite, tests);
    return suite;
}
