#include "commands/train/training_log.h"

namespace circlet::app {

Json with_epoch(Json object, const EpochReport& epoch) {
  object.add("epoch", epoch.epoch);
  object.add("loss", epoch.loss);
  object.add("accuracy", epoch.accuracy);
  object.add("val_loss", epoch.val_loss);
  object.add("val_accuracy", epoch.val_accuracy);
  object.add("agreement", epoch.agreement);
  object.add("val_agreement", epoch.val_agreement);
  object.add("seconds", epoch.seconds);
  object.add("samples_per_second", epoch.samples_per_second);
  object.add("tokens_per_second", epoch.tokens_per_second);
  return object;
}

void TrainingLog::write(const StepReport& step) {
  write_line(Json::object({{"event", "step"},
                           {"step", step.step},
                           {"epoch", step.epoch},
                           {"loss", step.loss},
                           {"lr", step.learning_rate},
                           {"tokens", step.tokens}}));
}

void TrainingLog::write(const EpochReport& epoch) { write_line(with_epoch(Json::object({{"event", "epoch"}}), epoch)); }

void TrainingLog::write_line(Json event) {
  event.add("time", unix_time());
  event.add("elapsed", elapsed_.seconds());
  file_.write(event.text() + "\n");
}

}  // namespace circlet::app
