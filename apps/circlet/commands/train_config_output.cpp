#include "commands/train_config_output.h"

#include "commands/run_files.h"
#include "render/diagnostics.h"
#include "validate/runtimes/train_config_faults.h"

namespace circlet::app {

TrainConfigOutput::TrainConfigOutput(const Request& request, const Model& model) : request_(request), model_(model) {
  if (!request.saved_config_path) return;
  if (request.settings.lora || request.settings.run.adapter) {
    fail(Code::Usage, "a training config has no place for adapters: drop --save-train-config");
  }
  require_own_file(request, "--save-train-config", *request.saved_config_path);
  deferred_.emplace();
  file_.emplace(*request.saved_config_path);
}

void TrainConfigOutput::describe(std::span<const ConstantUse> trained) {
  if (!file_) return;
  const TrainConfig config =
      train_config_of(model_, choose_entry(model_, request_.settings.run.entry).subgraph, trained);
  warn_of_onert_micro_faults(model_, config, warnings_about(request_.models[0]));
  file_->append(encode_train_config(config).span());
}

}  // namespace circlet::app
