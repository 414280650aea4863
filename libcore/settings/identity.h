// Settings as the facts of a checkpoint, and the ways in which two runs' facts differ.
#pragma once

#include "settings/table.h"

namespace circlet {

using Facts = std::vector<Checkpoint::Fact>;

// Of the rows whose value a resumed run has to keep. A fact is named as its setting's flag.
Facts facts_of_settings(const TrainSettings& settings, std::span<const Setting> rows = all_settings());

struct FactChange {
  std::string name, then, now;
  Message description;
  bool allows_resuming = false;
};

// A checkpoint that lacks a setting is older than its row, and so ran as the row's default does. Any other fact that
// one side lacks is empty.
std::vector<FactChange> changed_facts(const Facts& stored, const Facts& current,
                                      std::span<const Setting> rows = all_settings());

// For Setting::facts.
Facts rescale_facts(const TrainSettings& settings);
Facts augmentation_facts(const TrainSettings& settings);
Facts head_init_facts(const TrainSettings& settings);
Facts schedule_facts(const TrainSettings& settings);

}  // namespace circlet
