#include <string.h>

#include "internal.h"

const troupe_value *troupe_fail(troupe_request *r, const char *code, const char *format, ...) {
    va_list args;
    va_start(args, format);
    r->error.message = troupe_vformat(format, args)->text.data;
    va_end(args);
    r->error.code = code ? code : "failed";
    return NULL;
}

bool troupe_failed_with(const troupe_request *r, const char *code) {
    return r->error.code && strcmp(r->error.code, code) == 0;
}

static bool require(troupe_request *r, const char *name, bool fits, const char *wanted) {
    if (!fits) troupe_fail(r, "invalid", "argument %s: expected %s", name, wanted);
    return fits;
}

bool troupe_arg_string(troupe_request *r, const char *name, const char **out) {
    *out = troupe_as_string(troupe_get(r->args, name));
    return require(r, name, *out, "a string without a NUL");
}

bool troupe_arg_span(troupe_request *r, const char *name, troupe_span *out) {
    const troupe_value *value = troupe_get(r->args, name);
    troupe_type type = troupe_type_of(value);
    *out = troupe_as_span(value);
    return require(r, name, type == TROUPE_STRING || type == TROUPE_BYTES, "a string");
}

bool troupe_arg_int(troupe_request *r, const char *name, int64_t *out) {
    const troupe_value *value = troupe_get(r->args, name);
    *out = troupe_as_int(value);
    return require(r, name, troupe_type_of(value) == TROUPE_INT, "an integer of at most 64 bits");
}

bool troupe_arg_float(troupe_request *r, const char *name, double *out) {
    const troupe_value *value = troupe_get(r->args, name);
    troupe_type type = troupe_type_of(value);
    *out = troupe_as_float(value);
    return require(r, name, type == TROUPE_FLOAT || type == TROUPE_INT || type == TROUPE_BIG_INT, "a number");
}

bool troupe_arg_bool(troupe_request *r, const char *name, bool *out) {
    const troupe_value *value = troupe_get(r->args, name);
    *out = troupe_as_bool(value);
    return require(r, name, troupe_type_of(value) == TROUPE_BOOL, "a boolean");
}

troupe_value *troupe_result(bool changed) { return TROUPE_FIELDS({"changed", troupe_bool(changed)}); }

void troupe_set_diff(troupe_value *result, const char *subject, troupe_span before, troupe_span after) {
    troupe_value *diff =
        TROUPE_FIELDS({"before", troupe_text(TROUPE_STRING, before)}, {"after", troupe_text(TROUPE_STRING, after)});
    if (subject) {
        troupe_set(diff, "before_header", troupe_string(subject));
        troupe_set(diff, "after_header", troupe_string(subject));
    }
    troupe_set(result, "diff", diff);
}

bool troupe_call(troupe_request *r, const char *op, const troupe_value *message, troupe_span data,
                 troupe_response *out) {
    troupe_response response = {NULL, TROUPE_NO_DATA};
    r->error.code = r->error.message = NULL;
    if (r->handler) {
        r->handler(r, op, message ? message : troupe_map(), data, &response);
    } else {
        troupe_fail(r, "unsupported", "%s: the request has no handler", op);
    }
    if (out) *out = response;
    return !r->error.code;
}
