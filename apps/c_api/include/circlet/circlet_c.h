// circlet for C and other languages: every command, on models and arrays in memory.
//
// A job is one run of a command. Make it, give it settings and arrays, run it whole or from event to event, and read
// its results. Jobs may run side by side, but each belongs to one thread at a time. Text is UTF-8. No pointer may be
// NULL unless that is said. Later versions add functions, enumerators, and fields at the end of the structs that the
// library owns.
#ifndef CIRCLET_CIRCLET_C_H
#define CIRCLET_CIRCLET_C_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// "MAJOR.MINOR.PATCH".
const char* circlet_version(void);

// Errors

typedef enum circlet_status {
  CIRCLET_OK = 0,
  CIRCLET_FAILED = 1,
  CIRCLET_USAGE = 2,    // a wrong setting, or a call out of turn
  CIRCLET_STOPPED = 3,  // at the caller's wish
} circlet_status;

typedef struct circlet_error {
  const char* code;  // stable, such as "over-budget"; diagnostics.md lists them
  const char* message;
  const char* hint;
  const char* json;  // the "error" of the command's JSON document
} circlet_error;

// Of the calling thread's last status other than CIRCLET_OK, and valid until its next. NULL before the first.
const circlet_error* circlet_last_error(void);

// Models

// Never changes, so threads and jobs may share it. A job keeps what it needs, so it may be freed at any time.
typedef struct circlet_model circlet_model;

// Both copy the bytes of a .tflite, .circle or .litertlm file. A path may also be an nnpackage with one model.
circlet_status circlet_model_load(const char* path, circlet_model** model);
circlet_status circlet_model_from_bytes(const void* bytes, size_t size, circlet_model** model);
// Its file, valid until it is freed.
const void* circlet_model_bytes(const circlet_model* model, size_t* size);
void circlet_model_free(circlet_model* model);  // takes NULL

// Arrays

typedef enum circlet_type {
  CIRCLET_FLOAT32,
  CIRCLET_FLOAT64,
  CIRCLET_FLOAT16,
  CIRCLET_INT8,
  CIRCLET_INT16,
  CIRCLET_INT32,
  CIRCLET_INT64,
  CIRCLET_UINT8,
  CIRCLET_UINT16,
  CIRCLET_UINT32,
  CIRCLET_UINT64,
  CIRCLET_BOOL,  // a byte each
} circlet_type;

// Row-major and without gaps. Samples are joined along the first axis, as in a .npy file for the program.
typedef struct circlet_array {
  const char* name;  // of the model's input or output, or NULL for the next one in the model's order
  const void* data;
  int32_t type;  // a circlet_type
  int32_t rank;
  const int64_t* shape;
} circlet_array;

// Setting a job up

typedef struct circlet_job circlet_job;

// `command` is one of the program's, such as "train" or "plan-memory". `model` is NULL for a command that takes none,
// or where the key "model" gives a path.
circlet_status circlet_job_new(const char* command, const circlet_model* model, circlet_job** job);
// Stops it if it runs, and waits for that.
void circlet_job_free(circlet_job* job);  // takes NULL

// A key is a flag without its leading dashes, and with _ or - inside: "train_last", "o". A switch takes "true" or
// "false". Setting a key again is like repeating the flag. A wrong value may show only when the job runs.
circlet_status circlet_job_set(circlet_job* job, const char* key, const char* value);
// For a flag that takes a list, or that may be repeated.
circlet_status circlet_job_set_list(circlet_job* job, const char* key, const char* const* values, size_t count);
// In place of a .npy file, as for "input", "target", "val_input" and "val_target". The elements are not copied: leave
// them as they are until the job has ended.
circlet_status circlet_job_set_array(circlet_job* job, const char* key, const circlet_array* array);
// In place of a model's file, as for "teacher" and "diff".
circlet_status circlet_job_set_model(circlet_job* job, const char* key, const circlet_model* model);
// In place of the key "o": keeps the model that the command makes, or all of predict's outputs, in memory.
circlet_status circlet_job_keep_output(circlet_job* job);

// Running it

typedef enum circlet_event_kind {
  CIRCLET_EVENT_STEP = 1,      // an update has been made
  CIRCLET_EVENT_EPOCH = 2,     // `text` is its entry in the report, as JSON
  CIRCLET_EVENT_WARNING = 4,   // in `text`
  CIRCLET_EVENT_PROGRESS = 8,  // `text` is a line that the program would show
  CIRCLET_EVENT_TIMEOUT = 16,  // the job goes on meanwhile
  CIRCLET_EVENT_END = 32,
} circlet_event_kind;

// What does not apply is 0 or "". Steps and epochs count from 1, and steps run on across epochs.
typedef struct circlet_event {
  int32_t kind;  // a circlet_event_kind
  int32_t epoch;
  int64_t step;
  double loss;  // of a step, before its update
  double learning_rate;
  const char* text;
} circlet_event;

// Runs the job, on a thread of its own, up to its next event of the `wanted` kinds, and holds it there until the next
// call. So CIRCLET_EVENT_STEP trains one step at a time. The end is always wanted, and the status is then the job's. A
// negative timeout is none. The event is valid until the next call of this or of circlet_job_free().
circlet_status circlet_job_next(circlet_job* job, unsigned wanted, double timeout_seconds, const circlet_event** event);

// Called on the thread that runs the job. Anything but 0 stops it.
typedef int (*circlet_callback)(const circlet_event* event, void* context);
// Runs the job, or the rest of it, to its end. `callback` may be NULL.
circlet_status circlet_job_run(circlet_job* job, unsigned wanted, circlet_callback callback, void* context);

// Does not wait, and is safe from any thread. The job ends with CIRCLET_STOPPED, unless it is too near its end.
// Training first saves its checkpoint, if it has one.
void circlet_job_stop(circlet_job* job);

// The results of a job that has ended well. What they point to is valid until it is freed.

// What the command prints: its JSON document, unless the key "format" was set.
circlet_status circlet_job_report(const circlet_job* job, const char** report);
// The model that it kept, for the caller to free. Training that is held at a step or an epoch, also in a callback,
// gives a copy with the weights so far, and can then go on.
circlet_status circlet_job_model(circlet_job* job, circlet_model** model);
// The outputs that it kept, in the model's order, with their own names and types.
circlet_status circlet_job_arrays(const circlet_job* job, const circlet_array** arrays, size_t* count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
