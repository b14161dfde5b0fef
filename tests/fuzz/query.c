/* Any text as "endpoint?query", asked of a small geometry. */
#include <string.h>

#include "tests/fuzz/fuzz.h"

static const char detector[] =
    "<gdml><materials><material name='Glue0x7f00aa'><D value='1'/></material></materials><solids>"
    "<box name='hall' x='900' y='900' z='900'/><orb name='ball' r='80'/>"
    "<tube name='pipe' rmin='100' rmax='300' z='600' deltaphi='2*pi'/></solids><structure>"
    "<volume name='Ball0x7f00bb'><materialref ref='Glue'/><solidref ref='ball'/></volume>"
    "<volume name='Cell'><materialref ref='G4_Pb'/><solidref ref='pipe'/></volume>"
    "<volume name='Pipe'><materialref ref='G4_Fe'/><solidref ref='pipe'/>"
    "<divisionvol axis='kRho' number='2'><volumeref ref='Cell'/></divisionvol></volume>"
    "<assembly name='Kit'><physvol><volumeref ref='Ball0x7f00bb'/></physvol></assembly>"
    "<volume name='World'><materialref ref='G4_AIR'/><solidref ref='hall'/>"
    "<physvol name='pipe'><volumeref ref='Pipe'/></physvol>"
    "<physvol><volumeref ref='Kit'/><position z='200'/></physvol>"
    "<physvol><volumeref ref='Ball0x7f00bb'/><position x='50'/></physvol></volume></structure>"
    "<setup name='Default'><world ref='World'/></setup></gdml>";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct geometry geometry;
    if (!geometry.scene) {
        struct model *model = subject_read(detector, strlen(detector));
        require(model && subject_open(model, &geometry), "the geometry does not load");
    }
    char *text = strndup((const char *)data, size), *query = text;
    require(text, "out of memory");
    const struct endpoint *endpoint = endpoint_find(strsep(&query, "?"));
    struct response response = {0};
    if (endpoint && subject_request(&geometry, endpoint, query, &response)) {
        require(response.content_type && (response.body || response.size == 0), "an answer has no body");
        for (size_t i = 0; i < response.headers.count; i++)
            for (const char *at = response.headers.items[i].value; *at; at++)
                require(*at >= ' ' && *at <= '~', "a header is not printable ASCII");
    }
    response_free(&response);
    free(text);
    return 0;
}
