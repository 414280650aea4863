#include "jobs/session/chosen_losses.h"

#include <algorithm>

#include "data/files/port_files.h"

namespace circlet {

LossOptions chosen_losses(const RunSettings& settings, std::span<const Port> outputs) {
  LossOptions options{.kind = settings.loss, .weight = settings.loss_weight};
  for (const auto& [name, kind, weight] : settings.losses) {
    auto port = std::ranges::find(outputs, name, &Port::signature_name);
    if (port == outputs.end()) port = std::ranges::find(outputs, name, &Port::name);
    if (port == outputs.end()) {
      fail(Code::BadData, "@loss: no output is named '{}'; the model has {}", name, describe_ports(outputs));
    }
    options.own[static_cast<int>(port - outputs.begin())] = {kind, weight};
  }
  return options;
}

}  // namespace circlet
