// Tells a wake word's class from that of everything else, by their names.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "data/class_numbers.h"

namespace circlet {

// Such as "other", "_background_noise_", "negatives" and "not_jo".
bool means_everything_else(std::string_view name);

// Of a model's two classes: 1, unless the names say that it is 0.
Index wake_word_class(std::span<const std::string> names);

// As number_classes(), for the clips of a streaming model. A device wakes when its one score is high, so the word is
// class 1 whatever the byte order, and all folders of everything else are class 0. Throws where the model has one score
// and the names do not tell.
ClassNumbers number_wake_classes(const std::string& source, std::span<const std::string> found, const Port& output,
                                 const DataContext& context);

}  // namespace circlet
