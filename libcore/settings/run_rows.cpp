// How long a run is, what it may use, and how it resumes.
#include "settings/rows.h"

namespace circlet::setting_rows {

Rows run_rows() {
  constexpr int most_threads = 1024;
  return {
      {.key = "epochs",
       .field = count(CIRCLET_MEMBER(epochs)),
       .value_name = "N",
       .help = "Passes over the data.",
       .default_help = compose("{0} with @lr, else {0} to 100 by the size of the job", TrainSettings{}.epochs),
       .identity = Identity::ValueOrMore,
       .is_in_circle_plus = true},
      {.key = "batch_size",
       .field = count(CIRCLET_MEMBER(batch_size)),
       .value_name = "N",
       .help = "Samples for each update. An epoch's last batch may be shorter.",
       .is_in_circle_plus = true},
      {.key = "seed",
       .field = parsed(CIRCLET_MEMBER(seed), parse_seed),
       .value_name = "N",
       .help = "Seeds the shuffling, the split, the augmentation and a new head."},
      {.key = "no_shuffle",
       .field = toggle(CIRCLET_MEMBER(shuffle), false),
       .help = "Take the samples in the files' order."},
      {.key = "keep_best",
       .field = toggle(CIRCLET_MEMBER(keep_best)),
       .help = "Write the epoch with the lowest validation loss, or training loss without that."},
      {.key = "patience",
       .field = count(CIRCLET_MEMBER(patience)),
       .value_name = "N",
       .help = "Stop once that loss has not fallen for N epochs."},
      {.key = "stream",
       .field = toggle(CIRCLET_MEMBER(run.entry.stream)),
       .help = "Take the samples as successive calls, and carry the model's state over from each to the next.",
       .from = DataUse::Predict,
       .until = DataUse::Predict,
       .identity = Identity::Nothing},
      {.key = "threads",
       .field = count(CIRCLET_MEMBER(run.threads), most_threads),
       .value_name = "N",
       .help = "The most worker threads to use.",
       .default_help = "the CPUs that affinity and cgroup quota allow",
       .from = DataUse::Predict,
       .identity = Identity::Nothing},
      {.key = "micro_batch",
       .field = count(CIRCLET_MEMBER(run.micro_batch)),
       .value_name = "N",
       .help = "Samples that a worker takes through the model at once. Fewer need less memory.",
       .default_help = "the planner's choice",
       .from = DataUse::Predict,
       .identity = Identity::Nothing},
  };
}

Rows memory_rows() {
  return {
      {.key = "memory_budget",
       .field = parsed(CIRCLET_MEMBER(run.memory_budget), parse_size),
       .value_name = "SIZE",
       .help = "The most tensor memory to use, such as 4.5MiB. The planner picks the fastest plan that fits; the "
               "result differs only by rounding.",
       .default_help = "no limit",
       .identity = Identity::Nothing},
      {.key = "auto_select",
       .field = toggle(CIRCLET_MEMBER(auto_select)),
       .help = compose("Choose the operators and ranks that train within @memory_budget, from gradients on a few "
                       "batches of the data, among those that the selection flags allow. Prints the choice as flags."),
       .identity = Identity::Effect},
  };
}

Rows checkpoint_rows() {
  return {
      {.key = "checkpoint",
       .field = text(CIRCLET_MEMBER(checkpoint.path)),
       .value_name = "FILE",
       .help = "Save the whole state of the run here after each epoch, and on SIGINT or SIGTERM.",
       .identity = Identity::Nothing},
      {.key = "checkpoint_every",
       .field = count(CIRCLET_MEMBER(checkpoint.every_steps)),
       .value_name = "STEPS",
       .help = "Also save it every so many steps.",
       .applies = {"checkpoint"},
       .identity = Identity::Nothing},
      {.key = "resume",
       .field = toggle(CIRCLET_MEMBER(checkpoint.resume)),
       .help = "Continue from the checkpoint if it exists, to the bytes of a run that never stopped.",
       .applies = {"checkpoint"},
       .identity = Identity::Nothing},
  };
}

}  // namespace circlet::setting_rows
