#include <assert.h>
#include <troupe.h>

const troupe_value *run(troupe_request *r);

static bool holds(const troupe_value *input) { return troupe_as_bool(run(&(troupe_request){.input = input})); }

int main(void) {
    assert(holds(troupe_string("text")) && holds(troupe_int(0)));
    assert(!holds(troupe_string("")) && !holds(troupe_null()));
}
