#include "compile/write_back.h"

#include <cmath>

#include "compile/layer_biases.h"
#include "compile/parameter_layout.h"
#include "compile/signed_weights.h"
#include "compile/split_constants.h"
#include "compile/stored_constant.h"
#include "primitives/rounding.h"

namespace circlet {
namespace {

// A kernel adds its products to the bias, so that takes at most half of its type's range.
double roomy_bias_code(const Tensor& bias) { return static_cast<double>(code_range(bias.type).most) / 2; }

class WriteBack {
 public:
  explicit WriteBack(Model model)
      : before_(std::move(model)), signed_weights_(declare_signed_weights(before_)), after_(before_) {}

  void set_ranges(const FreeScales& scales, std::span<const float> spans) {
    for (std::size_t slot = 0; slot < scales.ranges.size(); ++slot) {
      for (const int index : scales.ranges[slot].tensors) {
        Tensor& tensor = tensor_at({scales.subgraph, index});
        const Grid grid = grid_in_span(*grid_of(tensor), {spans[2 * slot], spans[2 * slot + 1]});
        if (grid != *grid_of(tensor)) set_grids(tensor, {&grid, 1});
      }
    }
  }

  void set_parameter(const Parameter& parameter, std::vector<float> values) {
    const Tensor& tensor = tensor_at(parameter.tensor);
    const auto diverged = [&] {
      const auto [subgraph, index] = parameter.tensor;
      fail(Code::Diverged, "{} is not finite after the last step", tensor_label(before_, subgraph, index));
    };
    if (!tensor.quantized()) {
      const std::optional<Bytes> bytes = encode_stored(tensor, std::move(values));
      if (!bytes) diverged();
      return set_bytes(parameter, *bytes);
    }
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) diverged();
    quantized_[parameter.tensor] = {&parameter, std::move(values)};
  }

  // Biases come last, since their scales follow from the others.
  Model finish() && {
    std::map<TensorRef, BiasedLayer> by_bias;
    std::multimap<TensorRef, BiasedLayer> by_weights;
    for (int subgraph = 0; subgraph < std::ssize(before_.subgraphs); ++subgraph) {
      for (const BiasedLayer& layer : find_biased_layers(before_, before_.subgraphs[subgraph])) {
        by_bias.emplace(TensorRef{subgraph, layer.bias}, layer);
        by_weights.emplace(TensorRef{subgraph, layer.weights}, layer);
      }
    }
    for (auto& [ref, trained] : quantized_) {
      if (by_bias.contains(ref)) continue;
      std::vector<Grid> grids = fitted_grids(trained);
      for (auto [layer, end] = by_weights.equal_range(ref); layer != end && trained.parameter->scales_follow; ++layer) {
        make_room_for_bias(grids, *trained.parameter, layer->second);
      }
      store_weights(trained, grids);
    }
    for (const auto& [ref, layer] : by_bias) store_bias(ref, layer);
    replace_constants(after_, constants_);
    redeclare_unsigned(after_, signed_weights_);
    return std::move(after_);
  }

 private:
  struct Trained {
    const Parameter* parameter = nullptr;
    std::vector<float> values;
  };

  Tensor& tensor_at(TensorRef ref) { return after_.subgraphs[ref.subgraph].tensors[ref.tensor]; }
  const Tensor& original(TensorRef ref) const { return before_.subgraphs[ref.subgraph].tensors[ref.tensor]; }

  void set_bytes(const Parameter& parameter, const Bytes& bytes) {
    const Tensor& tensor = original(parameter.tensor);
    constants_.push_back(
        {parameter.tensor, parameter.units ? replace_units(before_, tensor, *parameter.units, bytes) : bytes});
  }

  std::vector<Grid> fitted_grids(const Trained& trained) const {
    const Parameter& parameter = *trained.parameter;
    return grids_for_weights(trained.values, channel_grids(trained_part(original(parameter.tensor), parameter.units)),
                             parameter.scales_follow);
  }

  std::vector<float> bias_values(TensorRef ref) const {
    const auto found = quantized_.find(ref);
    return found != quantized_.end() ? found->second.values : real_elements(before_, original(ref));
  }

  // Where a channel's weights are nearly zero, its bias sets their scale.
  void make_room_for_bias(std::vector<Grid>& grids, const Parameter& weights, const BiasedLayer& layer) {
    const TensorRef bias{weights.tensor.subgraph, layer.bias};
    const double most = roomy_bias_code(original(bias)) * grid_of(tensor_at({bias.subgraph, layer.input}))->scale;
    const std::vector<float> values = bias_values(bias);
    const UnitRange units = weights.units.value_or(UnitRange{.count = std::ssize(values)});
    for (Index unit = 0; unit < units.count; ++unit) {
      float& scale = grids[unit % grids.size()].scale;
      scale = std::max(scale, static_cast<float>(std::abs(values[units.first + unit]) / most));
    }
  }

  void store_weights(Trained& trained, const std::vector<Grid>& grids) {
    const Parameter& parameter = *trained.parameter;
    Tensor part = trained_part(original(parameter.tensor), parameter.units);
    const ChannelGrids narrow{grids, channel_grids(part).run};
    for (Index i = 0; i < std::ssize(trained.values); ++i) {
      trained.values[i] = narrow.at(i).real(narrow.at(i).code(trained.values[i]));
    }
    if (parameter.scales_follow) {
      set_grids(part, grids);
      std::vector<Grid> all = channel_grids(original(parameter.tensor)).grids;
      std::ranges::copy(grids, all.begin() + (parameter.units ? parameter.units->first : 0));
      set_grids(tensor_at(parameter.tensor), all);
    }
    set_bytes(parameter, encode_on_grids(part, trained.values));
  }

  void store_bias(TensorRef ref, const BiasedLayer& layer) {
    const std::vector<Grid> grids = layer.grids(after_.subgraphs[ref.subgraph]);
    const bool is_rescaled = grids != layer.grids(before_.subgraphs[ref.subgraph]);
    if (!is_rescaled && !quantized_.contains(ref)) return;
    Tensor& bias = tensor_at(ref);
    if (is_rescaled) set_grids(bias, grids);
    // Under frozen weights a bias may outgrow its scale. It then stops short of where the layer's sums would overflow.
    std::vector<float> values = bias_values(ref);
    const Index fan_in = element_count(original({ref.subgraph, layer.weights}).shape) / std::ssize(values);
    const double room = std::min(roomy_bias_code(bias), static_cast<double>(fan_in + 1) * 255 * 255);
    for (std::size_t unit = 0; unit < values.size(); ++unit) {
      const auto most = static_cast<float>((2 * roomy_bias_code(bias) - room) * grids[unit % grids.size()].scale);
      values[unit] = std::clamp(values[unit], -most, most);
    }
    constants_.push_back({ref, encode_on_grids(bias, values)});
  }

  Model before_;
  std::vector<TensorRef> signed_weights_;
  Model after_;
  std::map<TensorRef, Trained> quantized_;
  std::vector<NewValues> constants_;
};

}  // namespace

Model written_back(const Model& model, const Forward& forward,
                   const std::function<std::span<const float>(NodeId)>& values_of) {
  WriteBack writer(model);
  if (forward.spans != no_node) writer.set_ranges(forward.scales, values_of(forward.spans));
  for (const Parameter& parameter : forward.parameters) {
    writer.set_parameter(parameter, in_file_layout(parameter, values_of(parameter.variable)));
  }
  return std::move(writer).finish();
}

}  // namespace circlet
