// The C functions: handles, and statuses for exceptions.
#include "circlet/circlet_c.h"

#include "job.h"
#include "settings/flag_spelling.h"

struct circlet_model {
  circlet::c_api::HeldModel held;
};

struct circlet_job {
  circlet::c_api::Job job;
};

namespace circlet::c_api {
namespace {

struct LastError {
  std::string code, message, hint, json;
  circlet_error view{};
};

thread_local LastError last_error;

circlet_status record(const app::Failure& failure) {
  const Code code = failure.diagnostic.code;
  LastError& error = last_error;
  error = {std::string(info(code).id), with_flags(failure.diagnostic.message), with_flags(failure.remedy()),
           app::failure_json(failure).text()};
  error.view = {error.code.c_str(), error.message.c_str(), error.hint.c_str(), error.json.c_str()};
  if (code == Code::Interrupted) return CIRCLET_STOPPED;
  return code == Code::Usage ? CIRCLET_USAGE : CIRCLET_FAILED;
}

bool given(const auto*... pointers) { return (... && (pointers != nullptr)); }

template <class Work>
circlet_status with_status(bool has_arguments, const Work& work, const char* model = nullptr) {
  try {
    if (!has_arguments) fail(Code::Usage, "an argument is NULL");
    work();
    return CIRCLET_OK;
  } catch (const std::exception&) {
    app::Request request;
    if (model != nullptr) request.models = {model};
    return record(app::caught_failure(nullptr, request));
  }
}

}  // namespace
}  // namespace circlet::c_api

namespace c_api = circlet::c_api;
using c_api::given;
using c_api::with_status;

const char* circlet_version() { return CIRCLET_VERSION; }

const circlet_error* circlet_last_error() {
  const circlet_error& error = c_api::last_error.view;
  return error.code == nullptr ? nullptr : &error;
}

circlet_status circlet_model_load(const char* path, circlet_model** model) {
  return with_status(given(path, model), [&] { *model = new circlet_model{c_api::hold_model_at(path)}; }, path);
}

circlet_status circlet_model_from_bytes(const void* bytes, size_t size, circlet_model** model) {
  return with_status(given(bytes, model), [&] {
    const auto* first = static_cast<const std::byte*>(bytes);
    *model = new circlet_model{c_api::hold_model(circlet::Bytes(std::vector(first, first + size)))};
  });
}

const void* circlet_model_bytes(const circlet_model* model, size_t* size) {
  *size = model->held.file.size();
  return model->held.file.data();
}

void circlet_model_free(circlet_model* model) { delete model; }

circlet_status circlet_job_new(const char* command, const circlet_model* model, circlet_job** job) {
  return with_status(given(command, job), [&] { *job = new circlet_job{{command, model ? &model->held : nullptr}}; });
}

void circlet_job_free(circlet_job* job) { delete job; }

circlet_status circlet_job_set(circlet_job* job, const char* key, const char* value) {
  return with_status(given(job, key, value), [&] { job->job.setup().set(key, value); });
}

circlet_status circlet_job_set_list(circlet_job* job, const char* key, const char* const* values, size_t count) {
  return with_status(given(job, key, values), [&] { job->job.setup().set_list(key, {values, values + count}); });
}

circlet_status circlet_job_set_array(circlet_job* job, const char* key, const circlet_array* array) {
  return with_status(given(job, key, array), [&] { job->job.setup().set_array(key, *array); });
}

circlet_status circlet_job_set_model(circlet_job* job, const char* key, const circlet_model* model) {
  return with_status(given(job, key, model), [&] { job->job.setup().set_model(key, model->held); });
}

circlet_status circlet_job_keep_output(circlet_job* job) {
  return with_status(given(job), [&] { job->job.setup().keep_output(); });
}

circlet_status circlet_job_next(circlet_job* job, unsigned wanted, double timeout_seconds,
                                const circlet_event** event) {
  const circlet_status status =
      with_status(given(job, event), [&] { *event = &job->job.next(wanted, timeout_seconds); });
  if (status != CIRCLET_OK || (*event)->kind != CIRCLET_EVENT_END) return status;
  return job->job.failure() ? c_api::record(*job->job.failure()) : CIRCLET_OK;
}

circlet_status circlet_job_run(circlet_job* job, unsigned wanted, circlet_callback callback, void* context) {
  for (const circlet_event* event = nullptr;;) {
    const circlet_status status = circlet_job_next(job, callback ? wanted : 0, -1, &event);
    if (status != CIRCLET_OK || event->kind == CIRCLET_EVENT_END) return status;
    if (callback && callback(event, context) != 0) circlet_job_stop(job);
  }
}

void circlet_job_stop(circlet_job* job) { job->job.stop(); }

circlet_status circlet_job_report(const circlet_job* job, const char** report) {
  return with_status(given(job, report), [&] { *report = job->job.results().report.c_str(); });
}

circlet_status circlet_job_model(circlet_job* job, circlet_model** model) {
  return with_status(given(job, model), [&] { *model = new circlet_model{job->job.model()}; });
}

circlet_status circlet_job_arrays(const circlet_job* job, const circlet_array** arrays, size_t* count) {
  return with_status(given(job, arrays, count), [&] {
    const std::vector<circlet_array>& views = job->job.results().views;
    *arrays = views.data();
    *count = views.size();
  });
}
