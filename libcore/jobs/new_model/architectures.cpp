#include "jobs/new_model/architectures.h"

#include <algorithm>

#include "data/images/image_layout.h"

namespace circlet {
namespace {

constexpr Index shortest_halved_side = 5;
// A first convolution with a stride saves three quarters of the work and the memory.
constexpr Index shortest_strided_side = 49;

// The samples as convolutions take them.
struct SampleGrid {
  ImageLayout layout;
  bool rows_are_time = false;  // what happens counts, and not when
};

SampleGrid grid_of(const SampleForm& form) {
  using enum SampleForm::Kind;
  const Shape& shape = form.shape;
  if (shape.size() == 2) return {{shape[1], 1, 1}};
  if (form.kind == Clips) return {{shape[1], element_count(shape) / shape[1], 1}, true};
  if (shape.size() == 3 && form.kind == Pictures) return {{shape[1], shape[2], 1}};
  if (shape.size() == 3 || form.kind == Logs) return {{shape[1], 1, element_count(shape) / shape[1]}, true};
  return {image_layout(shape).value_or(ImageLayout{shape[1], shape[2], shape[3]})};
}

RowsByColumns window_over(const Shape& grid) {
  if (grid[1] > 1 && grid[2] > 1) return {3, 3};
  return {std::min<Index>(5, grid[1]), std::min<Index>(5, grid[2])};
}

RowsByColumns halving_of(const Shape& grid) {
  return {grid[1] >= shortest_halved_side ? 2 : 1, grid[2] >= shortest_halved_side ? 2 : 1};
}

void add_dense_layers(NetworkBuilder& network, std::string_view name, NetworkSize size) {
  for (Index layer = 1; layer <= size.depth; ++layer)
    network.dense(fmt::format("{}{}", name, layer), size.width, LayerEnd::Relu);
}

void add_autoencoder(NetworkBuilder& network, NetworkSize size) {
  const Shape input = network.shape();
  const Index values = element_count(input);
  add_dense_layers(network, "encoder", size);
  network.dense("code", std::max<Index>(1, std::min(values / 2, size.width / 4)), LayerEnd::Linear);
  add_dense_layers(network, "decoder", size);
  network.dense("head", values, LayerEnd::Output);
  network.reshape(input);
}

void add_plain_convolutions(NetworkBuilder& network, NetworkSize size) {
  for (Index block = 0; block < size.depth; ++block) {
    const Shape grid = network.shape();
    const bool strides = block == 0 && std::min(grid[1], grid[2]) >= shortest_strided_side;
    network.convolution(fmt::format("conv{}", block + 1), size.width << std::min<Index>(block, 2), window_over(grid),
                        strides ? halving_of(grid) : RowsByColumns{});
    network.max_pool(fmt::format("pool{}", block + 1), halving_of(network.shape()));
  }
}

void add_separable_convolutions(NetworkBuilder& network, NetworkSize size) {
  network.convolution("conv", size.width, window_over(network.shape()), halving_of(network.shape()));
  for (Index block = 1; block <= size.depth; ++block) {
    network.depthwise(fmt::format("depthwise{}", block), window_over(network.shape()), halving_of(network.shape()));
    network.convolution(fmt::format("pointwise{}", block), 2 * size.width, {}, {});
  }
}

}  // namespace

const Choices<Architecture>& architecture_choices() {
  static const Choices<Architecture> choices{{"mlp", Architecture::Mlp},
                                             {"cnn", Architecture::Cnn},
                                             {"ds-cnn", Architecture::DsCnn},
                                             {"autoencoder", Architecture::Autoencoder}};
  return choices;
}

Architecture usual_architecture(const SampleForm& form) {
  const ImageLayout layout = grid_of(form).layout;
  const bool has_places = form.shape.size() > 2 && std::max(layout.height, layout.width) >= shortest_halved_side;
  return has_places ? Architecture::Cnn : Architecture::Mlp;
}

NetworkSize usual_size(Architecture architecture, const SampleForm& form) {
  if (architecture == Architecture::Mlp || architecture == Architecture::Autoencoder) return {64, 2};
  const ImageLayout layout = grid_of(form).layout;
  Index halvings = 0;
  for (Index side = std::max(layout.height, layout.width); side >= shortest_halved_side; side = (side + 1) / 2)
    ++halvings;
  const Index depth = std::clamp<Index>(halvings, 2, 4);
  return {architecture == Architecture::Cnn ? 16 : 32, depth};
}

void add_layers(NetworkBuilder& network, Architecture architecture, NetworkSize size, const SampleForm& form) {
  if (architecture == Architecture::Mlp) return add_dense_layers(network, "dense", size);
  if (architecture == Architecture::Autoencoder) return add_autoencoder(network, size);
  const auto [layout, rows_are_time] = grid_of(form);
  if (layout.channels_first) network.move_channels_last();
  network.reshape({1, layout.height, layout.width, layout.channels});
  (architecture == Architecture::Cnn ? add_plain_convolutions : add_separable_convolutions)(network, size);
  if (rows_are_time) network.average_rows();
}

}  // namespace circlet
