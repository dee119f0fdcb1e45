/* Seeded properties of the JSON codec. TROUPE_SEED chooses other cases. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "troupe.h"

static uint64_t state = 1;

static uint64_t next(void) {
    state += 0x9e3779b97f4a7c15u;
    uint64_t mixed = (state ^ state >> 30) * 0xbf58476d1ce4e5b9u;
    return mixed ^ mixed >> 31;
}

static troupe_value *random_text(troupe_type type) {
    static const char *const pieces[] = {"\"", "\\", "\n", "é", "😀", "$troupe", "\xed\xb2\x80", "\xc0\x80"};
    troupe_value *text = troupe_string("");
    for (uint64_t n = next() % 5; n > 0; n--) {
        char byte = (char)next();
        troupe_span piece = next() % 3 ? troupe_span_of(pieces[next() % 8]) : (troupe_span){&byte, 1};
        text = troupe_concat(text, troupe_text(TROUPE_STRING, piece));
    }
    text->type = type;
    return text;
}

static troupe_value *random_value(int depth) {
    troupe_type type = (troupe_type)(next() % (depth > 0 ? 20 : TROUPE_LIST));
    union {
        uint64_t bits;
        double number;
    } random = {next()};
    switch (type) {
    case TROUPE_NULL: return troupe_null();
    case TROUPE_BOOL: return troupe_bool(random.bits & 1);
    case TROUPE_INT: return troupe_int((int64_t)random.bits >> next() % 64);
    case TROUPE_BIG_INT: return troupe_text(type, troupe_format("-9223372036854775809%d", (int)(next() % 99))->text);
    case TROUPE_FLOAT: return troupe_float(next() % 2 ? random.number : (double)(next() % 100));
    default: break;
    }
    if (type < TROUPE_LIST) return random_text(type);
    troupe_value *container = type % 2 ? troupe_map() : troupe_list();
    for (uint64_t n = next() % 4; n > 0; n--) {
        if (type % 2) {
            troupe_add(container, next() % 8 ? random_text(TROUPE_STRING) : random_value(0), random_value(depth - 1));
        } else {
            troupe_push(container, random_value(depth - 1));
        }
    }
    return container;
}

static bool same(const troupe_value *a, const troupe_value *b) {
    if (!b || a->type != b->type || troupe_count(a) != troupe_count(b)) return false;
    for (size_t i = 0; i < troupe_count(a); i++) {
        if (!same(a->items[i], b->items[i]) || (a->type == TROUPE_MAP && !same(a->keys[i], b->keys[i]))) return false;
    }
    double x = troupe_as_float(a), y = troupe_as_float(b);
    return troupe_as_bool(a) == troupe_as_bool(b) && troupe_as_int(a) == troupe_as_int(b) &&
           (x == y || (isnan(x) && isnan(y))) && troupe_span_equal(troupe_as_span(a), troupe_as_span(b));
}

static bool survives(const troupe_value *value) { return same(value, troupe_from_json(troupe_to_json(value))); }

static void damaged_text_is_refused_or_read_stably(void) {
    troupe_value *list = troupe_list();
    troupe_push(list, random_value(3));
    troupe_span json = troupe_to_json(list);
    size_t at = 1 + next() % (json.size - 1);
    /* Copies without a NUL, so that a sanitizer sees any read past the end. */
    assert(!troupe_from_json((troupe_span){memcpy(malloc(at), json.data, at), at}));
    char *damaged = memcpy(malloc(json.size), json.data, json.size);
    damaged[at] = "\"\\{}[],:u0-e.\xff"[next() % 15];
    const troupe_value *value = troupe_from_json((troupe_span){damaged, json.size});
    assert(!value || survives(value));
}

static bool encodes(const troupe_value *value, const char *json) {
    return strcmp(troupe_to_json(value).data, json) == 0 && survives(value);
}

static void encodings_are_those_of_the_abi(void) {
    assert(encodes(troupe_float(1), "1.0"));
    assert(encodes(troupe_int(INT64_MIN), "-9223372036854775808"));
    assert(encodes(troupe_string("a\xff\xed\xa0\x80é"), "\"a\\udcff\\udced\\udca0\\udc80é\""));
    assert(encodes(TROUPE_FIELDS({"b", troupe_int(1)}, {"a", troupe_null()}), "{\"b\":1,\"a\":null}"));
    assert(encodes(TROUPE_FIELDS({"$troupe", troupe_int(1)}), "{\"$troupe\":\"map\",\"value\":[[\"$troupe\",1]]}"));
    assert(encodes(troupe_text(TROUPE_BYTES, troupe_span_of("\xfb\xff")), "{\"$troupe\":\"bytes\",\"value\":\"+/8=\"}"));
    assert(encodes(troupe_float(-INFINITY), "{\"$troupe\":\"float\",\"value\":\"-inf\"}"));
    assert(same(troupe_string("💀"), troupe_from_json(troupe_span_of("\"\\ud83d\\uDC80\""))));
}

static void what_is_not_json_is_refused(void) {
    for (const char *const *json = TROUPE_WORDS("", "01", "1.", "-", "[1,]", "{1:2}", "\"\n\"", "\"\\u+123\"", "1 2");
         *json; json++) {
        assert(!troupe_from_json(troupe_span_of(*json)));
    }
    enum { DEEP = 1 << 20 };
    assert(!troupe_from_json((troupe_span){memset(malloc(DEEP), '[', DEEP), DEEP}));
    troupe_value *cycle = troupe_list();
    troupe_push(cycle, cycle);
    assert(!troupe_to_json(cycle).data);
}

int main(void) {
    const char *seed = getenv("TROUPE_SEED");
    if (seed) state = strtoull(seed, NULL, 10);
    for (int i = 0; i < 3000; i++) {
        assert(survives(random_value(4)));
        damaged_text_is_refused_or_read_stably();
    }
    encodings_are_those_of_the_abi();
    what_is_not_json_is_refused();
    return 0;
}
