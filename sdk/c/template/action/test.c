#include <assert.h>
#include <string.h>
#include <troupe.h>

const troupe_value *run(troupe_request *r);

static troupe_span file = {"old", 3};

static void host(troupe_request *r, const char *op, const troupe_value *message, troupe_span data,
                 troupe_response *response) {
    (void)r, (void)message;
    if (strcmp(op, "target.write") == 0) file = data;
    response->data = file;
}

int main(void) {
    troupe_request r = {
        .args = TROUPE_FIELDS({"path", troupe_string("/etc/motd")}, {"text", troupe_string("new")}),
        .check_mode = true,
        .handler = host,
    };
    assert(troupe_as_bool(troupe_get(run(&r), "changed")) && strcmp(file.data, "old") == 0);
    r.check_mode = false;
    assert(troupe_as_bool(troupe_get(run(&r), "changed")) && strcmp(file.data, "new") == 0);
    assert(strcmp(troupe_to_json(run(&r)).data, "{\"changed\":false}") == 0);
}
