#include "jobs/train/adapted_model.h"

#include "edit/adapters/attach.h"
#include "edit/adapters/start.h"
#include "format/checksum.h"

namespace circlet {
namespace {

void require_rank_and_alpha(const Adapters& given, const LowRank& wanted) {
  for (const auto& [name, factors] : given.layers) {
    if (factors.rank == wanted.rank && given.alpha == static_cast<float>(wanted.alpha)) continue;
    fail(Code::Usage, "'{}' has adapters of the rank {} and the alpha {}, which training goes on with: drop @lora",
         given.source, factors.rank, given.alpha);
  }
}

}  // namespace

Model adapted_model(Model model, const TrainSettings& settings, const Warn& warn) {
  if (settings.run.adapter) {
    const Adapters given = read_adapters(*settings.run.adapter);
    if (settings.lora) require_rank_and_alpha(given, *settings.lora);
    attach_adapters(model, given);
  }
  if (!settings.lora) return model;
  const auto [rank, alpha] = *settings.lora;
  attach_adapters(model, {new_adapters(model, settings.run.entry, settings.selection, rank, settings.seed, warn),
                          static_cast<float>(alpha)});
  if (!has_adapters(model)) {
    fail(Code::NothingTrains,
         "nothing trains: @lora adapts dense layers (FULLY_CONNECTED) other than a decoder's last, and none is "
         "selected");
  }
  return model;
}

std::string adapters_fact(const Model& model) {
  if (!has_adapters(model)) return "";
  const Adapters adapters = attached_adapters(model);
  return fmt::format("{} layers with checksum {:08x}", adapters.layers.size(),
                     crc32_of(encode_adapters(adapters).span()));
}

}  // namespace circlet
