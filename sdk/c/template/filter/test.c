#include <assert.h>
#include <string.h>
#include <troupe.h>

const troupe_value *run(troupe_request *r);

int main(void) {
    troupe_request r = {.input = troupe_string("hello"), .args = TROUPE_FIELDS({"suffix", troupe_string("?")})};
    assert(strcmp(troupe_as_string(run(&r)), "hello?") == 0);
    r.input = troupe_int(1);
    assert(!run(&r) && troupe_failed_with(&r, "invalid"));
}
