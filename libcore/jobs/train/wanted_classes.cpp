#include "jobs/train/wanted_classes.h"

#include "base/limits.h"
#include "edit/data_metadata.h"

namespace circlet {

Classes wanted_classes(const TrainSettings& settings, std::optional<kernels::Loss> loss) {
  const DataRequest& data = settings.run.data;
  if (!data.may_have_targets() && settings.add_classes) fail(Code::Usage, "@add_classes needs data");
  if (!data.may_have_targets() && !settings.classes) fail(Code::Usage, "@new_head needs data, or @classes");
  Classes found = find_classes(data, loss, settings.classes);
  const Index count = settings.classes.value_or(found.count);
  if (count < found.count) fail(Code::BadData, "@classes is {}, but the data has {} classes", count, found.count);
  if (found.kind != Classes::Kind::OneOf && count != found.count) {
    fail(Code::BadData, "@classes is {}, but the targets have {} numbers a sample", count, found.count);
  }
  if (count < 1) fail(Code::BadData, "the data has no classes");
  require_few_classes(count);
  return {count, with_every_class(std::move(found.names), count), found.kind};
}

void require_few_classes(Index count) {
  if (count <= limits::classes) return;
  fail(Code::LimitExceeded, "the labels call for {} classes; a new head has at most {}", count, limits::classes);
}

void require_two_classes(Index count, const TrainSettings& settings) {
  if (count < 2 && !settings.classes) fail(Code::BadData, "the data has one class; a new head needs two or more");
}

}  // namespace circlet
