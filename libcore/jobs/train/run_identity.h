// What a resumed training has to share with the training that wrote its checkpoint.
#pragma once

#include "format/checkpoint.h"
#include "jobs/train/training.h"

namespace circlet {

// Reads all the data. The table of settings says which of them count.
std::vector<Checkpoint::Fact> identity_of(const Training& training, const TrainSettings& settings);

// Closes the settings that are open with the values that these facts state.
void adopt_open_settings(const std::vector<Checkpoint::Fact>& stored, TrainSettings& settings);

// Throws, naming each difference.
void require_same_run(const std::vector<Checkpoint::Fact>& stored, const std::vector<Checkpoint::Fact>& current,
                      const std::string& path);

}  // namespace circlet
