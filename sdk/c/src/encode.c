#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

static void put(troupe_buffer *out, const char *text) { troupe_append(out, text, strlen(text)); }

/* The length of the UTF-8 character of several bytes that starts at s, or 0. */
static size_t character_size(const unsigned char *s, size_t left) {
    size_t size = s[0] < 0xc2 || s[0] > 0xf4 ? 0 : s[0] < 0xe0 ? 2 : s[0] < 0xf0 ? 3 : 4;
    if (size == 0 || size > left) return 0;
    for (size_t i = 1; i < size; i++) {
        if ((s[i] & 0xc0) != 0x80) return 0;
    }
    bool overlong = (s[0] == 0xe0 && s[1] < 0xa0) || (s[0] == 0xf0 && s[1] < 0x90);
    bool no_character = (s[0] == 0xed && s[1] > 0x9f) || (s[0] == 0xf4 && s[1] > 0x8f);
    return overlong || no_character ? 0 : size;
}

/* A byte that is not UTF-8 becomes a lone surrogate, which the host reads back as the byte. */
static void quoted(troupe_buffer *out, troupe_span text) {
    const unsigned char *s = (const unsigned char *)text.data;
    size_t start = 0;
    put(out, "\"");
    for (size_t i = 0; i < text.size;) {
        unsigned char c = s[i];
        size_t plain = c >= 0x80 ? character_size(s + i, text.size - i) : c >= ' ' && c != '"' && c != '\\';
        if (plain > 0) {
            i += plain;
            continue;
        }
        troupe_append(out, s + start, i - start);
        start = ++i;
        if (c == '\n' || c == '"' || c == '\\') {
            troupe_append(out, (char[]){'\\', c == '\n' ? 'n' : (char)c}, 2);
        } else {
            put(out, c < ' ' ? "\\u00" : "\\udc");
            troupe_append(out, (char[]){"0123456789abcdef"[c >> 4], "0123456789abcdef"[c & 15]}, 2);
        }
    }
    troupe_append(out, s + start, text.size - start);
    put(out, "\"");
}

static void tagged(troupe_buffer *out, const char *tag, troupe_span text) {
    put(out, "{\"" TAG "\":\"");
    put(out, tag);
    put(out, "\",\"value\":");
    quoted(out, text);
    put(out, "}");
}

static void bytes(troupe_buffer *out, troupe_span data) {
    char *text = troupe_resize(NULL, data.size / 3 * 4 + 4);
    size_t size = 0;
    for (size_t at = 0; at < data.size; at += 3) {
        size_t left = data.size - at, bits = 0;
        for (size_t i = 0; i < 3; i++) bits = bits << 8 | (i < left ? (unsigned char)data.data[at + i] : 0u);
        for (size_t i = 0; i < 4; i++) text[size++] = i <= left ? BASE64_DIGITS[bits >> (18 - 6 * i) & 63] : '=';
    }
    tagged(out, "bytes", (troupe_span){text, size});
    free(text);
}

static void number(troupe_buffer *out, double x) {
    if (!isfinite(x)) {
        tagged(out, "float", troupe_span_of(isnan(x) ? "nan" : x > 0 ? "inf" : "-inf"));
        return;
    }
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, x);
        if (strtod(text, NULL) == x) break;
    }
    put(out, text);
    if (!strpbrk(text, ".e")) put(out, ".0");
}

static void integer(troupe_buffer *out, int64_t n) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, n);
    put(out, text);
}

static bool any(troupe_buffer *out, const troupe_value *value, int depth);

static bool container(troupe_buffer *out, const troupe_value *value, int depth) {
    bool is_map = value->type == TROUPE_MAP, pairs = false;
    for (size_t i = 0; is_map && i < value->count; i++) {
        pairs |= troupe_type_of(value->keys[i]) != TROUPE_STRING || troupe_is_string(value->keys[i], TAG);
    }
    put(out, pairs ? "{\"" TAG "\":\"map\",\"value\":[" : is_map ? "{" : "[");
    for (size_t i = 0; i < value->count; i++) {
        if (i > 0) put(out, ",");
        if (pairs) put(out, "[");
        if (is_map && !any(out, value->keys[i], depth + 1)) return false;
        if (is_map) put(out, pairs ? "," : ":");
        if (!any(out, value->items[i], depth + 1)) return false;
        if (pairs) put(out, "]");
    }
    put(out, pairs ? "]}" : is_map ? "}" : "]");
    return true;
}

static bool any(troupe_buffer *out, const troupe_value *value, int depth) {
    switch (troupe_type_of(value)) {
    case TROUPE_NULL: put(out, "null"); break;
    case TROUPE_BOOL: put(out, value->boolean ? "true" : "false"); break;
    case TROUPE_INT: integer(out, value->integer); break;
    case TROUPE_BIG_INT: put(out, value->text.data); break;
    case TROUPE_FLOAT: number(out, value->number); break;
    case TROUPE_STRING: quoted(out, value->text); break;
    case TROUPE_BYTES: bytes(out, value->text); break;
    case TROUPE_DATE: tagged(out, "date", value->text); break;
    case TROUPE_DATETIME: tagged(out, "datetime", value->text); break;
    case TROUPE_UNDEFINED: tagged(out, "undefined", value->text); break;
    case TROUPE_LIST:
    case TROUPE_MAP: return depth <= MAX_DEPTH && container(out, value, depth);
    }
    return true;
}

troupe_span troupe_to_json(const troupe_value *value) {
    troupe_buffer out = {0};
    return any(&out, value, 0) ? (troupe_span){out.data, out.size} : (troupe_span){NULL, 0};
}
