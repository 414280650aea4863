// The settings of a training on text: those that cannot apply, and the defaults that follow from the model.
#pragma once

#include "model/model.h"
#include "settings/settings.h"

namespace circlet {

// Too large for trial runs, and for all its weights to train unasked.
bool is_large_decoder(const Model& model, const Entry& entry);

// Does nothing unless the model is to learn text. Its choices depend on no data, so a resumed run makes them again.
void settle_text_settings(const Model& model, TrainSettings& settings);

}  // namespace circlet
