#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

typedef struct {
    const char *at, *end;
} decoder;

/* The index of c in set, or -1. Unlike strchr it never finds a NUL. */
static int index_in(const char *set, char c) {
    const char *found = c ? strchr(set, c) : NULL;
    return found ? (int)(found - set) : -1;
}

/* Skips white space and returns the next byte, or 0 at the end. */
static char peek(decoder *d) {
    while (d->at < d->end && (*d->at == ' ' || *d->at == '\n' || *d->at == '\t' || *d->at == '\r')) d->at++;
    return d->at < d->end ? *d->at : '\0';
}

static bool take(decoder *d, const char *word) {
    size_t size = strlen(word);
    if ((size_t)(d->end - d->at) < size || memcmp(d->at, word, size) != 0) return false;
    d->at += size;
    return true;
}

static bool expect(decoder *d, char c) {
    if (peek(d) != c) return false;
    d->at++;
    return true;
}

static bool digits(decoder *d) {
    const char *start = d->at;
    while (d->at < d->end && isdigit((unsigned char)*d->at)) d->at++;
    return d->at > start;
}

static troupe_value *number(decoder *d) {
    const char *start = d->at;
    take(d, "-");
    if (!take(d, "0") && !digits(d)) return NULL;
    const char *whole = d->at;
    if (take(d, ".") && !digits(d)) return NULL;
    if (take(d, "e") || take(d, "E")) {
        if (!take(d, "+")) take(d, "-");
        if (!digits(d)) return NULL;
    }
    troupe_buffer text = {0};
    troupe_append(&text, start, (size_t)(d->at - start));
    errno = 0;
    int64_t integer = strtoll(text.data, NULL, 10);
    if (d->at == whole && errno == ERANGE) return troupe_finish(&text, TROUPE_BIG_INT);
    troupe_value *value = d->at == whole ? troupe_int(integer) : troupe_float(strtod(text.data, NULL));
    free(text.data);
    return value;
}

/* The value of the \uXXXX that comes next, or -1. */
static int32_t code_unit(const decoder *d) {
    if (d->end - d->at < 6 || memcmp(d->at, "\\u", 2) != 0) return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = index_in("0123456789abcdef", (char)tolower((unsigned char)d->at[i]));
        if (digit < 0) return -1;
        unit = unit << 4 | digit;
    }
    return unit;
}

static void append_point(troupe_buffer *out, int32_t point) {
    if (point >= 0xdc80 && point <= 0xdcff) {
        troupe_append(out, &(unsigned char){(unsigned char)point}, 1);
        return;
    }
    if (point >= 0xd800 && point <= 0xdfff) point = 0xfffd;
    static const int leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t last = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    unsigned char bytes[4];
    for (size_t i = last; i > 0; i--, point >>= 6) bytes[i] = (unsigned char)(0x80 | (point & 63));
    bytes[0] = (unsigned char)(leads[last] | point);
    troupe_append(out, bytes, last + 1);
}

static bool escape(decoder *d, troupe_buffer *out) {
    if (d->end - d->at < 2 || *d->at != '\\') return false;
    int letter = index_in("n\"\\/rtbf", d->at[1]);
    if (letter >= 0) {
        troupe_append(out, &"\n\"\\/\r\t\b\f"[letter], 1);
        d->at += 2;
        return true;
    }
    int32_t point = code_unit(d);
    if (point < 0) return false;
    d->at += 6;
    int32_t low = point >= 0xd800 && point <= 0xdbff ? code_unit(d) : -1;
    if (low >= 0xdc00 && low <= 0xdfff) {
        point = 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
        d->at += 6;
    }
    append_point(out, point);
    return true;
}

static troupe_value *quoted(decoder *d) {
    if (!expect(d, '"')) return NULL;
    troupe_buffer out = {0};
    do {
        const char *run = d->at;
        while (d->at < d->end && (unsigned char)*d->at >= ' ' && *d->at != '"' && *d->at != '\\') d->at++;
        troupe_append(&out, run, (size_t)(d->at - run));
        if (take(d, "\"")) return troupe_finish(&out, TROUPE_STRING);
    } while (escape(d, &out));
    return NULL;
}

static troupe_value *from_base64(troupe_span text) {
    unsigned char sixes[256] = {0}; /* each digit's value plus one */
    for (unsigned char i = 0; i < 64; i++) sixes[(unsigned char)BASE64_DIGITS[i]] = i + 1;
    while (text.size > 0 && text.data[text.size - 1] == '=') text.size--;
    troupe_buffer out = {.data = troupe_resize(NULL, text.size + 1)};
    unsigned bits = 0, count = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned six = sixes[(unsigned char)text.data[i]];
        if (six == 0) return NULL;
        bits = bits << 6 | (six - 1);
        if ((count += 6) >= 8) out.data[out.size++] = (char)(bits >> (count -= 8));
    }
    out.data[out.size] = '\0';
    return troupe_finish(&out, TROUPE_BYTES);
}

static troupe_value *from_pairs(const troupe_value *pairs) {
    troupe_value *map = troupe_map();
    for (size_t i = 0; i < troupe_count(pairs); i++) {
        const troupe_value *pair = troupe_at(pairs, i);
        if (troupe_type_of(pair) != TROUPE_LIST || pair->count != 2) return NULL;
        troupe_add(map, pair->items[0], pair->items[1]);
    }
    return map;
}

static troupe_value *untag(troupe_value *map) {
    const troupe_value *tag = troupe_get(map, TAG);
    if (!tag) return map;
    const troupe_value *value = troupe_get(map, "value");
    troupe_span text = troupe_as_span(value);
    if (troupe_is_string(tag, "date")) return troupe_text(TROUPE_DATE, text);
    if (troupe_is_string(tag, "datetime")) return troupe_text(TROUPE_DATETIME, text);
    if (troupe_is_string(tag, "undefined")) return troupe_text(TROUPE_UNDEFINED, text);
    if (troupe_is_string(tag, "bytes")) return from_base64(text);
    if (troupe_is_string(tag, "float")) return troupe_float(strtod(text.data, NULL));
    return troupe_is_string(tag, "map") ? from_pairs(value) : map;
}

static troupe_value *any(decoder *d, int depth);

static troupe_value *container(decoder *d, troupe_value *into, int depth) {
    bool is_map = into->type == TROUPE_MAP;
    while (!expect(d, is_map ? '}' : ']')) {
        const troupe_value *key = NULL, *item;
        if (into->count > 0 && !expect(d, ',')) return NULL;
        if (is_map && !((key = quoted(d)) && expect(d, ':'))) return NULL;
        if (!(item = any(d, depth + 1))) return NULL;
        if (is_map) {
            troupe_add(into, key, item);
        } else {
            troupe_push(into, item);
        }
    }
    return untag(into);
}

static troupe_value *any(decoder *d, int depth) {
    if (depth > MAX_DEPTH) return NULL;
    if (peek(d) == '"') return quoted(d);
    if (expect(d, '[')) return container(d, troupe_list(), depth);
    if (expect(d, '{')) return container(d, troupe_map(), depth);
    if (take(d, "true")) return troupe_bool(true);
    if (take(d, "false")) return troupe_bool(false);
    return take(d, "null") ? troupe_null() : number(d);
}

troupe_value *troupe_from_json(troupe_span json) {
    if (json.size == 0) return NULL;
    decoder d = {json.data, json.data + json.size};
    troupe_value *value = any(&d, 0);
    peek(&d);
    return d.at == d.end ? value : NULL;
}
