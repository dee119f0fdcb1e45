#include <assert.h>
#include <string.h>
#include <troupe.h>

#define TEXT(span) troupe_text(TROUPE_STRING, span)

static const troupe_value *end_job(troupe_request *r, const char *id) {
    const troupe_value *before, *after;
    bool stopped, removed;
    if (!(troupe_job_status(r, id, &before) && troupe_job_stop(r, id, &stopped) && troupe_job_remove(r, id, &removed) &&
          troupe_job_status(r, id, &after))) {
        return NULL;
    }
    return TROUPE_FIELDS(
        {"seen", TROUPE_ITEMS(troupe_bool(before), troupe_bool(stopped), troupe_bool(removed), troupe_bool(after))});
}

static const troupe_value *calls(troupe_request *r) {
    assert(!troupe_get(r->args, "crash") && "on purpose");
    if (r->async) return troupe_job_start(r, (troupe_job){.command.shell = "sleep 60"}) ? troupe_map() : NULL;
    const char *id = troupe_as_string(troupe_get(r->args, "job")), *dir, *unset, *found, *digest;
    if (id) return end_job(r, id);
    if (!troupe_arg_string(r, "dir", &dir)) return NULL;

    const char *one = troupe_format("%s/one", dir)->text.data, *two = troupe_format("%s/two", dir)->text.data;
    troupe_command command = {.shell = "printf \"$V \"; cat; printf err >&2; exit 3",
                              .dir = dir,
                              .env = TROUPE_WORDS("V=v"),
                              .input = troupe_span_of("in")};
    troupe_file file, missing, local;
    troupe_span first, second, random;
    troupe_output ran, scripted, printed;
    const troupe_value *answer, *rendered, *pinged;
    bool ok = troupe_target_write(r, one, troupe_span_of("one"), (troupe_writing){.mode = "0640", .parents = true}, NULL) &&
              troupe_target_stat(r, one, false, &file) && troupe_target_stat(r, "/no/such/file", false, &missing) &&
              troupe_target_read(r, one, &first) && troupe_target_exec(r, command, &ran) &&
              troupe_target_script(r, "printf %s \"$1\"", TROUPE_WORDS("a b"), &scripted) &&
              troupe_variable(r, "answer", &answer) &&
              troupe_set_variables(r, TROUPE_FIELDS({"chosen", troupe_int(7)})) &&
              troupe_render(r, "{{ answer + more }}", TROUPE_FIELDS({"more", troupe_int(1)}), &rendered) &&
              troupe_run_action(r, "ping", NULL, &pinged) &&
              troupe_controller_write(r, two, troupe_span_of("two"), 0600) &&
              troupe_controller_stat(r, two, false, &local) && troupe_controller_read(r, two, &second) &&
              troupe_controller_exec(r, TROUPE_WORDS("printf", "out"), &printed) &&
              troupe_controller_environment(r, "NO_SUCH_VARIABLE", &unset) &&
              troupe_controller_find(r, "files", "made/two", &found) &&
              troupe_hash(r, "sha1", troupe_span_of("abc"), &digest) && troupe_random(r, 5, &random) &&
              troupe_log(r, 3, "logged") && troupe_warn(r, "warned");
    if (!ok) return NULL;
    return TROUPE_FIELDS(
        {"seen", TROUPE_ITEMS(troupe_string(file.type), troupe_int(file.mode), troupe_int(file.size),
                              troupe_bool(missing.exists), TEXT(first), troupe_int(ran.status), TEXT(ran.out),
                              TEXT(ran.err), TEXT(scripted.out), answer, rendered, troupe_get(pinged, "ping"),
                              troupe_int(local.size), TEXT(second), TEXT(printed.out), troupe_string(unset),
                              troupe_bool(strcmp(found, two) == 0), troupe_string(digest),
                              troupe_int((int64_t)random.size))});
}

TROUPE_PLUGINS({"action", "calls", calls});
