#include <assert.h>
#include <string.h>
#include <troupe.h>

const troupe_value *run(troupe_request *r);

int main(void) {
    troupe_request r = {
        .args = TROUPE_FIELDS({"greeting", troupe_string("Hi")}),
        .terms = TROUPE_ITEMS(troupe_string("Ann"), troupe_string("Bo")),
    };
    assert(strcmp(troupe_to_json(run(&r)).data, "[\"Hi, Ann!\",\"Hi, Bo!\"]") == 0);
}
