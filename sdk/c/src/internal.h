#ifndef TROUPE_INTERNAL_H
#define TROUPE_INTERNAL_H

#include <stdarg.h>

#include "troupe.h"

/* Marks an object that stands for a value that JSON lacks. */
#define TAG "$troupe"
#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* Values nest 500 deep, and a tagged mapping takes three levels of JSON. */
enum { MAX_DEPTH = 1600 };

/* Growing bytes. After any append they are followed by a NUL. */
typedef struct {
    char *data;
    size_t size, capacity;
} troupe_buffer;

/* realloc that ends the plugin when memory runs out. */
void *troupe_resize(void *memory, size_t size);
void troupe_append(troupe_buffer *buffer, const void *data, size_t size);
/* A value that takes over the buffer. */
troupe_value *troupe_finish(troupe_buffer *buffer, troupe_type type);
troupe_value *troupe_vformat(const char *format, va_list args);
bool troupe_is_string(const troupe_value *value, const char *text);

#endif
