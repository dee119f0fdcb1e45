#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

void *troupe_resize(void *memory, size_t size) {
    memory = realloc(memory, size);
    if (!memory) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return memory;
}

void troupe_append(troupe_buffer *buffer, const void *data, size_t size) {
    if (buffer->size + size >= buffer->capacity) {
        buffer->capacity += buffer->capacity / 2 + size + 1;
        buffer->data = troupe_resize(buffer->data, buffer->capacity);
    }
    if (size > 0) memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

static troupe_value *keep(troupe_value value) {
    return memcpy(troupe_resize(NULL, sizeof value), &value, sizeof value);
}

troupe_value *troupe_finish(troupe_buffer *buffer, troupe_type type) {
    return keep((troupe_value){type, .text = {buffer->data ? buffer->data : "", buffer->size}});
}

troupe_value *troupe_null(void) { return keep((troupe_value){.type = TROUPE_NULL}); }
troupe_value *troupe_bool(bool boolean) { return keep((troupe_value){TROUPE_BOOL, .boolean = boolean}); }
troupe_value *troupe_int(int64_t integer) { return keep((troupe_value){TROUPE_INT, .integer = integer}); }
troupe_value *troupe_float(double number) { return keep((troupe_value){TROUPE_FLOAT, .number = number}); }
troupe_value *troupe_list(void) { return keep((troupe_value){TROUPE_LIST, .count = 0}); }
troupe_value *troupe_map(void) { return keep((troupe_value){TROUPE_MAP, .count = 0}); }

troupe_value *troupe_text(troupe_type type, troupe_span text) {
    troupe_buffer copy = {0};
    troupe_append(&copy, text.data, text.size);
    return troupe_finish(&copy, type);
}

troupe_value *troupe_string(const char *text) {
    return text ? troupe_text(TROUPE_STRING, troupe_span_of(text)) : troupe_null();
}

troupe_value *troupe_concat(const troupe_value *a, const troupe_value *b) {
    troupe_buffer both = {0};
    troupe_append(&both, troupe_as_span(a).data, troupe_as_span(a).size);
    troupe_append(&both, troupe_as_span(b).data, troupe_as_span(b).size);
    return troupe_finish(&both, TROUPE_STRING);
}

troupe_value *troupe_vformat(const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (size < 0) return troupe_string(format);
    troupe_buffer text = {troupe_resize(NULL, (size_t)size + 1), (size_t)size, (size_t)size + 1};
    vsnprintf(text.data, text.capacity, format, args);
    return troupe_finish(&text, TROUPE_STRING);
}

troupe_value *troupe_format(const char *format, ...) {
    va_list args;
    va_start(args, format);
    troupe_value *text = troupe_vformat(format, args);
    va_end(args);
    return text;
}

void troupe_push(troupe_value *list, const troupe_value *item) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity * 2 + 4;
        list->items = troupe_resize(list->items, list->capacity * sizeof *list->items);
        if (list->type == TROUPE_MAP) list->keys = troupe_resize(list->keys, list->capacity * sizeof *list->keys);
    }
    list->items[list->count++] = item;
}

void troupe_add(troupe_value *map, const troupe_value *key, const troupe_value *value) {
    troupe_push(map, value);
    map->keys[map->count - 1] = key;
}

bool troupe_is_string(const troupe_value *value, const char *text) {
    return troupe_type_of(value) == TROUPE_STRING && troupe_span_equal(value->text, troupe_span_of(text));
}

static const troupe_value **find(const troupe_value *map, const char *key) {
    for (size_t i = 0; troupe_type_of(map) == TROUPE_MAP && i < map->count; i++) {
        if (troupe_is_string(map->keys[i], key)) return &map->items[i];
    }
    return NULL;
}

void troupe_set(troupe_value *map, const char *key, const troupe_value *value) {
    const troupe_value **slot = find(map, key);
    if (slot) {
        *slot = value;
    } else {
        troupe_add(map, troupe_string(key), value);
    }
}

troupe_value *troupe_list_of(const troupe_value *const *items, size_t count) {
    troupe_value *list = troupe_list();
    for (size_t i = 0; i < count; i++) troupe_push(list, items[i]);
    return list;
}

troupe_value *troupe_map_of(const troupe_field *fields, size_t count) {
    troupe_value *map = troupe_map();
    for (size_t i = 0; i < count; i++) troupe_set(map, fields[i].key, fields[i].value);
    return map;
}

troupe_type troupe_type_of(const troupe_value *value) { return value ? value->type : TROUPE_NULL; }

const troupe_value *troupe_get(const troupe_value *map, const char *key) {
    const troupe_value **slot = find(map, key);
    return slot ? *slot : NULL;
}

const troupe_value *troupe_at(const troupe_value *list, size_t index) {
    return troupe_type_of(list) == TROUPE_LIST && index < list->count ? list->items[index] : NULL;
}

size_t troupe_count(const troupe_value *value) { return troupe_type_of(value) >= TROUPE_LIST ? value->count : 0; }
bool troupe_as_bool(const troupe_value *value) { return troupe_type_of(value) == TROUPE_BOOL && value->boolean; }
int64_t troupe_as_int(const troupe_value *value) { return troupe_type_of(value) == TROUPE_INT ? value->integer : 0; }

double troupe_as_float(const troupe_value *value) {
    if (troupe_type_of(value) == TROUPE_BIG_INT) return strtod(value->text.data, NULL);
    return troupe_type_of(value) == TROUPE_FLOAT ? value->number : (double)troupe_as_int(value);
}

troupe_span troupe_as_span(const troupe_value *value) {
    troupe_type type = troupe_type_of(value);
    bool has_text = type == TROUPE_BIG_INT || (type >= TROUPE_STRING && type <= TROUPE_UNDEFINED);
    return has_text ? value->text : TROUPE_NO_DATA;
}

const char *troupe_as_string(const troupe_value *value) {
    bool whole = troupe_type_of(value) == TROUPE_STRING && strlen(value->text.data) == value->text.size;
    return whole ? value->text.data : NULL;
}

troupe_span troupe_span_of(const char *text) { return text ? (troupe_span){text, strlen(text)} : TROUPE_NO_DATA; }

bool troupe_span_equal(troupe_span a, troupe_span b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}
