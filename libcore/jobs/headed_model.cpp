#include "jobs/headed_model.h"

#include "compile/new_head.h"
#include "compile/runnable.h"
#include "data/find_classes.h"
#include "format/remembered.h"
#include "format/stale_metadata.h"
#include "graph/limits.h"
#include "jobs/remember.h"

namespace circlet {
namespace {

Classes classes_of_head(const TrainSettings& settings) {
  const DataRequest& data = settings.run.data;
  if (!data.may_have_targets() && !settings.classes) fail(Code::Usage, "--new-head needs data, or --classes");
  const Classes found = data.may_have_targets() ? find_classes(data, settings.run.loss, settings.classes) : Classes{};
  const Index count = settings.classes.value_or(found.count);
  if (count < found.count) fail(Code::BadData, "--classes is {}, but the data has {} classes", count, found.count);
  if (count < 2 && !settings.classes) fail(Code::BadData, "the data has one class; a new head needs two or more");
  if (count > limits::classes) {
    fail(Code::LimitExceeded, "the labels call for {} classes; a new head has at most {}", count, limits::classes);
  }
  return {count, with_every_class(found.names, count)};
}

}  // namespace

Model headed_model(const Model& model, const TrainSettings& settings, const Warn& warn) {
  Model headed = model;
  if (!settings.new_head) return headed;
  const Entry entry = choose_entry(model, settings.run.entry);
  require_runnable(model, entry);
  const Classes classes = classes_of_head(settings);
  replace_head(headed, entry, classes.count, settings.seed);
  drop_memory_plans(headed, warn);
  if (entry.subgraph == 0) store_class_names(headed, classes.names, warn);
  return headed;
}

}  // namespace circlet
