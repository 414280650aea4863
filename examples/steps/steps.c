// Trains a model with 4 inputs and 2 outputs, such as testdata/mlp.tflite, on arrays in memory, a step at a time.
#include <circlet/circlet_c.h>
#include <stdio.h>
#include <stdlib.h>

static void check(circlet_status status) {
  if (status == CIRCLET_OK) return;
  fprintf(stderr, "%s: %s\n", circlet_last_error()->code, circlet_last_error()->message);
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: steps MODEL\n");
    return 2;
  }
  const float features[3][4] = {{0, 0, 1, 0}, {0, 1, 0, 1}, {1, 0, 1, 1}};
  const float values[3][2] = {{0, 0}, {0, 1}, {1, 0}};
  const circlet_array x = {.data = features, .type = CIRCLET_FLOAT32, .rank = 2, .shape = (int64_t[]){3, 4}};
  const circlet_array y = {.data = values, .type = CIRCLET_FLOAT32, .rank = 2, .shape = (int64_t[]){3, 2}};

  circlet_model *model, *trained;
  circlet_job* job;
  check(circlet_model_load(argv[1], &model));
  check(circlet_job_new("train", model, &job));
  check(circlet_job_set_array(job, "input", &x));
  check(circlet_job_set_array(job, "target", &y));
  check(circlet_job_set(job, "lr", "0.02"));
  check(circlet_job_set(job, "epochs", "20"));
  check(circlet_job_keep_output(job));
  for (;;) {
    const circlet_event* event;
    check(circlet_job_next(job, CIRCLET_EVENT_STEP, -1, &event));
    if (event->kind == CIRCLET_EVENT_END) break;
    printf("step %lld: loss %g\n", (long long)event->step, event->loss);
  }
  check(circlet_job_model(job, &trained));
  circlet_job_free(job);

  check(circlet_job_new("predict", trained, &job));
  check(circlet_job_set_array(job, "input", &x));
  check(circlet_job_keep_output(job));
  check(circlet_job_run(job, 0, NULL, NULL));
  const circlet_array* outputs;
  size_t count;
  check(circlet_job_arrays(job, &outputs, &count));
  const float* first = outputs[0].data;
  printf("the first sample's %s: %g, %g\n", outputs[0].name, first[0], first[1]);

  circlet_job_free(job);
  circlet_model_free(trained);
  circlet_model_free(model);
  return 0;
}
