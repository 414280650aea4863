// A decoder with its texts or chats, as a workload that takes whole rows at once.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "jobs/session/prepare.h"
#include "select/decoder.h"

namespace circlet {

// The model as a decoder, if a job that trains or evaluates is to score it on text. Arrays still serve a plain one, and
// any signature that the settings name. Throws at text for another model, and at a setting that does not apply to text.
std::optional<Decoder> decoder_to_score(const Model& model, const RunSettings& settings);

// Tokenizes the data, and gives the entry the positions of the longest row. Without data, that fills the context.
Workload text_workload(Model model, const Decoder& decoder, const RunSettings& settings, const DataAim& aim,
                       const Warn& warn);

// For a job that scores nothing: throws if the request is about text.
void refuse_text(const DataRequest& request);

// Throws at the first of these settings that is not at its default.
void refuse_for_text(const TrainSettings& settings, std::initializer_list<std::string_view> keys,
                     std::string_view reason);

}  // namespace circlet
