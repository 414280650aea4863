// The layers of each kind of new model, between its scaled input and its head.
#pragma once

#include <optional>

#include "data/sample_form.h"
#include "jobs/new_model/network_builder.h"
#include "settings/choices.h"

namespace circlet {

enum class Architecture { Mlp, Cnn, DsCnn, Autoencoder };
const Choices<Architecture>& architecture_choices();

inline constexpr int most_new_width = 4096, most_new_depth = 32;

struct NetworkSize {
  Index width = 0;  // units of a dense layer, or channels of the first convolution
  Index depth = 0;  // hidden layers, on each side of an autoencoder, or blocks of convolutions
};

// For classes or values.
Architecture usual_architecture(const SampleForm& form);
NetworkSize usual_size(Architecture architecture, const SampleForm& form);

// An autoencoder's end with its reconstruction.
void add_layers(NetworkBuilder& network, Architecture architecture, NetworkSize size, const SampleForm& form);

}  // namespace circlet
