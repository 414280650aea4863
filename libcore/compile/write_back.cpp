#include "compile/write_back.h"

#include <cmath>
#include <deque>
#include <limits>
#include <set>

#include "compile/parameter_layout.h"
#include "quantize/scheme/bias_scales.h"
#include "quantize/scheme/block_scales.h"
#include "quantize/scheme/real_values.h"
#include "quantize/scheme/trained_params.h"
#include "quantize/simulate/layer_biases.h"
#include "quantize/simulate/normalize.h"
#include "quantize/simulate/stored_constant.h"
#include "select/replace_constants.h"

namespace circlet {
namespace {

// What float32 may add to a product of scales.
constexpr float rounding_slack = 1 + 1e-6F;

// In steps of a hidden layer's result. A smaller move of its bias gains nothing, yet makes every later layer round
// otherwise.
constexpr float least_bias_move = 1.0F / 32;

class WriteBack {
 public:
  explicit WriteBack(Model model) : before_(with_signed_weights(std::move(model))), after_(before_) {
    for (int subgraph = 0; subgraph < std::ssize(before_.subgraphs); ++subgraph) {
      for (const BiasedLayer& layer : find_biased_layers(before_, before_.subgraphs[subgraph])) {
        by_bias_.emplace(TensorRef{subgraph, layer.bias}, layer);
        by_weights_.emplace(TensorRef{subgraph, layer.weights}, layer);
      }
    }
  }

  void set_ranges(const FreeScales& scales, std::span<const float> spans) {
    for (std::size_t slot = 0; slot < scales.ranges.size(); ++slot) {
      for (const int index : scales.ranges[slot].tensors) {
        Tensor& tensor = tensor_at({scales.subgraph, index});
        const QuantParams qparams = qparams_in_span(*qparams_of(tensor), {spans[2 * slot], spans[2 * slot + 1]});
        if (qparams != *qparams_of(tensor)) set_qparams(tensor, {&qparams, 1});
        if (scales.ranges[slot].is_hidden) hidden_steps_[{scales.subgraph, index}] = qparams.scale;
      }
    }
  }

  // Another signature's ranges take over the same span, and where they had another, what it has grown by.
  void share_ranges(const Sharer& sharer, const FreeScales& scales, std::span<const float> spans) {
    std::vector<float> shared;
    for (std::size_t slot = 0; slot < sharer.source_ranges.size(); ++slot) {
      kernels::Extremes span = sharer.scales.ranges[slot].initial.span();
      if (const Index source = sharer.source_ranges[slot]; source != FreeScales::fixed) {
        const kernels::Extremes before = scales.ranges[source].initial.span();
        const kernels::Extremes after{spans[2 * source], spans[2 * source + 1]};
        const bool was_alike = span.low == before.low && span.high == before.high;
        const kernels::Extremes grown{span.low + std::min(after.low - before.low, 0.0F),
                                      span.high + std::max(after.high - before.high, 0.0F)};
        span = was_alike ? after : grown;
      }
      shared.insert(shared.end(), {span.low, span.high});
    }
    set_ranges(sharer.scales, shared);
  }

  // `values` are the source's.
  void share_parameter(const Parameter& source, const std::vector<float>& values, const Sharer& sharer, TensorRef to) {
    hold_block_scales(source.tensor);
    const bool follows = source.scales_follow || !original(source.tensor).quantized();
    const Parameter& copy =
        copies_.emplace_back(Parameter{.tensor = to, .scales_follow = follows && sharer.scales.frees_constant(to)});
    shared_.push_back({to, source.tensor});
    if (!source.units) return set_parameter(copy, values);
    std::vector<float> all = real_elements(before_, original(source.tensor));
    for_each_trained_run(original(source.tensor).shape, *source.units,
                         [&](Index in_tensor, Index in_part, Index count) {
                           std::copy_n(values.begin() + in_part, count, all.begin() + in_tensor);
                         });
    set_parameter(copy, std::move(all));
  }

  void set_parameter(const Parameter& parameter, std::vector<float> values) {
    hold_block_scales(parameter.tensor);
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
    Trained trained{&parameter, std::move(values)};
    // Only what an integer bias depends on has to wait, as floats.
    if (!by_bias_.contains(parameter.tensor) && !by_weights_.contains(parameter.tensor)) {
      return store_weights(trained, qparams_of_trained(trained));
    }
    quantized_[parameter.tensor] = std::move(trained);
  }

  // Biases come last, since their scales follow from the others.
  Model finish() && {
    for (auto& [ref, trained] : quantized_) {
      if (by_bias_.contains(ref)) continue;
      std::vector<QuantParams> qparams_list = qparams_of_trained(trained);
      for (auto [layer, end] = by_weights_.equal_range(ref); layer != end && trained.parameter->scales_follow;
           ++layer) {
        make_room_for_bias(qparams_list, *trained.parameter, layer->second);
      }
      store_weights(trained, qparams_list);
    }
    for (const auto& [ref, layer] : by_bias_) store_bias(ref, layer);
    replace_changed_constants();
    store_block_scales(after_);
    redeclare_unsigned(after_);
    return std::move(after_);
  }

 private:
  struct Trained {
    const Parameter* parameter = nullptr;
    std::vector<float> values;
  };

  Tensor& tensor_at(TensorRef ref) { return after_.subgraphs[ref.subgraph].tensors[ref.tensor]; }
  const Tensor& original(TensorRef ref) const { return before_.subgraphs[ref.subgraph].tensors[ref.tensor]; }

  void hold_block_scales(TensorRef ref) {
    if (!original(ref).has_block_scales()) return;
    Subgraph& subgraph = before_.subgraphs[ref.subgraph];
    tensor_at(ref) = subgraph.tensors[ref.tensor] = with_block_scales(before_, subgraph, original(ref));
  }

  void set_bytes(const Parameter& parameter, const Bytes& bytes) {
    const Tensor& tensor = original(parameter.tensor);
    constants_.push_back(
        {parameter.tensor, parameter.units ? replace_units(before_, tensor, *parameter.units, bytes) : bytes});
  }

  // Signatures go on sharing a buffer wherever they get the same bytes.
  void replace_changed_constants() {
    std::map<TensorRef, Bytes> bytes;
    for (const NewValues& constant : constants_) bytes[constant.tensor] = constant.bytes;
    std::erase_if(shared_, [&](const Follower& link) {
      return !std::ranges::equal(bytes[link.copy].span(), bytes[link.source].span());
    });
    std::set<TensorRef> followers;
    for (const Follower& link : shared_) followers.insert(link.copy);
    std::erase_if(constants_, [&](const NewValues& constant) { return followers.contains(constant.tensor); });
    replace_constants(after_, constants_, shared_);
  }

  std::vector<QuantParams> qparams_of_trained(const Trained& trained) const {
    const Parameter& parameter = *trained.parameter;
    const Tensor& tensor = original(parameter.tensor);
    return qparams_after_training(trained.values,
                                  trained_elements(real_elements(before_, tensor), tensor.shape, parameter.units),
                                  channel_qparams(trained_part(tensor, parameter.units)), parameter.scales_follow);
  }

  std::vector<std::int64_t> stored_codes(TensorRef ref, std::size_t count) const {
    std::vector<std::int64_t> codes(count);
    decode(original(ref).type, before_.data_of(original(ref)).data(), std::span(codes));
    return codes;
  }

  std::vector<float> bias_values(TensorRef ref) const {
    const auto found = quantized_.find(ref);
    return found != quantized_.end() ? found->second.values : real_elements(before_, original(ref));
  }

  // Where a channel's weights are nearly zero, its bias sets their scale.
  void make_room_for_bias(std::vector<QuantParams>& qparams_list, const Parameter& weights, const BiasedLayer& layer) {
    const TensorRef bias{weights.tensor.subgraph, layer.bias};
    if (before_.data_of(original(bias)).empty()) return;
    const float input_scale = qparams_of(tensor_at({bias.subgraph, layer.input}))->scale;
    const std::vector<float> values = bias_values(bias);
    const std::vector<std::int64_t> codes = stored_codes(bias, values.size());
    const UnitRange units = weights.units.value_or(UnitRange{.count = std::ssize(values)});
    for (Index unit = 0; unit < units.count; ++unit) {
      float& scale = qparams_list[unit % qparams_list.size()].scale;
      const Index at = units.first + unit;
      // A bias that the file has past the roomy code may stay there.
      const Index stored = std::abs(std::max(codes[at], -std::numeric_limits<Index>::max()));
      const float needed =
          least_weight_scale(values[at], input_scale, std::max(roomy_bias_code(original(bias).type), stored));
      if (needed > scale * rounding_slack) scale = needed;
    }
  }

  void store_weights(Trained& trained, const std::vector<QuantParams>& qparams_list) {
    const Parameter& parameter = *trained.parameter;
    Tensor part = trained_part(original(parameter.tensor), parameter.units);
    const ChannelQuantParams narrow{qparams_list, channel_qparams(part).run};
    for (Index i = 0; i < std::ssize(trained.values); ++i) {
      trained.values[i] = narrow.at(i).real(narrow.at(i).code(trained.values[i]));
    }
    const auto same_numbers = [](const QuantParams& a, const QuantParams& b) {
      return a.scale == b.scale && a.zero_point == b.zero_point;
    };
    if (!std::ranges::equal(qparams_list, channel_qparams(part).qparams_list, same_numbers)) {
      set_qparams(part, qparams_list);
      std::vector<QuantParams> all = channel_qparams(original(parameter.tensor)).qparams_list;
      std::ranges::copy(qparams_list,
                        all.begin() + (parameter.units ? parameter.units->first * scales_per_channel(part) : 0));
      set_qparams(tensor_at(parameter.tensor), all);
    }
    set_bytes(parameter, encode_quantized(part, trained.values));
  }

  void store_bias(TensorRef ref, const BiasedLayer& layer) {
    const std::vector<QuantParams> qparams_list = layer.qparams_list(after_.subgraphs[ref.subgraph]);
    const std::vector<QuantParams> old_qparams_list = layer.qparams_list(before_.subgraphs[ref.subgraph]);
    const bool is_rescaled = qparams_list != old_qparams_list;
    if (!is_rescaled && !quantized_.contains(ref)) return;
    Tensor& bias = tensor_at(ref);
    if (is_rescaled) set_qparams(bias, qparams_list);
    // Under frozen weights a bias may outgrow its scale. It then stops short of where the layer's sums would overflow.
    const std::vector<float> values = bias_values(ref), old_values = real_elements(before_, original(ref));
    const Index fan_in = element_count(original({ref.subgraph, layer.weights}).shape) / std::ssize(values);
    const Index room = std::min(roomy_bias_code(bias.type), (fan_in + 1) * 255 * 255);
    const Index most = code_range(bias.type).most - room;
    const auto step = hidden_steps_.find({ref.subgraph, layer.output});
    const float least_change = step == hidden_steps_.end() ? 0 : least_bias_move * step->second;
    std::vector<std::int64_t> codes = stored_codes(ref, values.size());
    for (std::size_t unit = 0; unit < values.size(); ++unit) {
      const std::size_t channel = unit % qparams_list.size();
      // Also because a float cannot tell large codes apart.
      if (std::abs(values[unit] - old_values[unit]) <= least_change &&
          qparams_list[channel] == old_qparams_list[channel])
        continue;
      codes[unit] = std::clamp<Index>(qparams_list[channel].code(values[unit]), -most, most);
    }
    constants_.push_back({ref, Bytes(encoded(bias.type, codes))});
  }

  Model before_;
  Model after_;
  std::map<TensorRef, BiasedLayer> by_bias_;
  std::multimap<TensorRef, BiasedLayer> by_weights_;
  std::map<TensorRef, Trained> quantized_;
  std::map<TensorRef, float> hidden_steps_;  // the scales of free results that further layers read
  std::vector<NewValues> constants_;
  std::deque<Parameter> copies_;  // in other signatures
  std::vector<Follower> shared_;  // each of those, and its source
};

}  // namespace

Model written_back(const Model& model, const ForwardNodes& forward,
                   const std::function<std::span<const float>(NodeId)>& values_of) {
  WriteBack writer(model);
  if (forward.spans != no_node) writer.set_ranges(forward.scales, values_of(forward.spans));
  std::multimap<TensorRef, std::pair<const Sharer*, TensorRef>> copies;
  for (const Sharer& sharer : forward.sharers) {
    if (forward.spans != no_node) writer.share_ranges(sharer, forward.scales, values_of(forward.spans));
    for (const auto& [copy, source] : sharer.sources) copies.insert({source, {&sharer, copy}});
  }
  for (const Parameter& parameter : forward.parameters) {
    std::vector<float> values = in_file_layout(parameter, values_of(parameter.variable));
    for (auto [copy, end] = copies.equal_range(parameter.tensor); copy != end; ++copy) {
      writer.share_parameter(parameter, values, *copy->second.first, copy->second.second);
    }
    writer.set_parameter(parameter, std::move(values));
  }
  return std::move(writer).finish();
}

}  // namespace circlet
