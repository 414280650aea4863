#include "edit/adapters/merged_weights.h"

#include <algorithm>
#include <cmath>

#include "base/diagnostic.h"
#include "data/files/mix.h"
#include "quantize/scheme/block_scales.h"

namespace circlet {
namespace {

// Rows of any type fill whole bytes at this many.
constexpr Index rows_a_band = 8;

// Some rows of a layer.
struct WeightBand {
  Index first = 0;             // element
  std::vector<float> stored;   // numbers or codes
  std::vector<float> changes;  // in real units
};

// Of the scale that a symmetric block has and some around the one that just covers it, the one whose nearest codes lie
// closest to its values. At 4 bits, it often pays to clip the largest.
float closest_block_scale(std::span<const float> values, const QuantParams& qparams) {
  const auto least = static_cast<float>(qparams.codes.least), most = static_cast<float>(qparams.codes.most);
  const auto error_at = [&](float scale) {
    float sum = 0;
    for (const float value : values) {
      const float miss = std::rint(std::clamp(value / scale, least, most)) * scale - value;
      sum += miss * miss;
    }
    return sum;
  };
  const auto [low, high] = std::ranges::minmax(values);
  float best = qparams.scale, best_error = error_at(best);
  for (const float share : {0.82F, 0.85F, 0.88F, 0.91F, 0.94F, 0.97F, 1.0F, 1.03F}) {
    const float scale = block_scale(share * std::max(-low, high) / most), error = error_at(scale);
    if (error >= best_error) continue;
    best = scale;
    best_error = error;
  }
  return best;
}

class LayerMerger {
 public:
  LayerMerger(const Model& model, TensorRef ref, const Adapters::Factors& factors, const MergeOptions& options)
      : model_(model),
        ref_(ref),
        tensor_(
            with_block_scales(model, model.subgraphs[ref.subgraph], model.subgraphs[ref.subgraph].tensors[ref.tensor])),
        bits_(bits_per_element(tensor_.type)),
        factors_(factors),
        options_(options),
        bytes_((element_count(tensor_.shape) * bits_ + 7) / 8) {}

  NewConstant merge() && {
    std::vector<QuantParams> qparams_list;
    if (tensor_.quantized()) {
      qparams_list = merge_codes();
    } else {
      for_each_band([&](WeightBand& band) { merge_floats(band); });
    }
    return {ref_, Bytes(std::move(bytes_)), std::move(qparams_list)};
  }

 private:
  // The weights that share a scale.
  struct Group {
    kernels::Extremes sums;  // of weight and change
    float least_code = 0;
    double movement = 0;  // the changes' sizes, summed
  };

  template <class Visit>
  void for_each_band(Visit visit) const {
    const Index units = tensor_.shape[0], inputs = tensor_.shape[1], rank = factors_.rank;
    const float scale = options_.alpha / static_cast<float>(rank);
    WeightBand band;
    for (Index unit = 0; unit < units; unit += rows_a_band) {
      const Index rows = std::min(rows_a_band, units - unit);
      band.first = unit * inputs;
      band.stored.resize(rows * inputs);
      decode(tensor_.type, model_.data_of(tensor_).data() + band.first * bits_ / 8, std::span(band.stored));
      band.changes.assign(rows * inputs, 0);
      for (Index row = 0; row < rows; ++row) {
        float* change = band.changes.data() + row * inputs;
        for (Index k = 0; k < rank; ++k) {
          const float b = scale * factors_.b[(unit + row) * rank + k];
          const float* a = factors_.a.data() + k * inputs;
          for (Index i = 0; i < inputs; ++i) change[i] += b * a[i];
        }
      }
      require_finite(band.changes);
      visit(band);
    }
  }

  // Calls visit(group, begin, end) for each run of the band's elements that share a scale.
  template <class Visit>
  static void for_each_run(const WeightBand& band, const ChannelQuantParams& scales, Visit visit) {
    for (Index begin = 0, end = 0; begin < std::ssize(band.stored); begin = end) {
      const Index run = (band.first + begin) / scales.run;
      end = std::min(std::ssize(band.stored), (run + 1) * scales.run - band.first);
      visit(run % std::ssize(scales.qparams_list), begin, end);
    }
  }

  void require_finite(std::span<const float> values) const {
    if (std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) return;
    fail(Code::Diverged, "{} is not finite with its adapter", tensor_label(model_, ref_.subgraph, ref_.tensor));
  }

  // From 0 up to 1.
  float chance(Index element) const { return unit_fraction(mix_bits(options_.key + element * golden_ratio)); }

  void store(const WeightBand& band) { encode(tensor_.type, band.stored, bytes_.data() + band.first * bits_ / 8); }

  void merge_floats(WeightBand& band) {
    for (std::size_t i = 0; i < band.stored.size(); ++i) band.stored[i] += band.changes[i];
    if (bits_ == 16) round_to_halves(band);
    require_finite(band.stored);
    store(band);
  }

  // A 16-bit float's neighbours are those whose bits count one more and one less.
  void round_to_halves(WeightBand& band) const {
    const std::size_t count = band.stored.size();
    std::vector<std::uint16_t> bits(count);
    std::byte* raw = std::as_writable_bytes(std::span(bits)).data();
    std::vector<float> nearest(count), other(count);
    encode(tensor_.type, band.stored, raw);
    decode(tensor_.type, raw, std::span(nearest));
    for (std::size_t i = 0; i < count; ++i) bits[i] += std::abs(band.stored[i]) < std::abs(nearest[i]) ? -1 : 1;
    decode(tensor_.type, raw, std::span(other));
    for (Index i = 0; i < std::ssize(band.stored); ++i) {
      const float share = (band.stored[i] - nearest[i]) / (other[i] - nearest[i]);
      band.stored[i] = chance(band.first + i) < share ? other[i] : nearest[i];
    }
  }

  std::vector<Group> survey(const ChannelQuantParams& scales) const {
    std::vector<Group> groups(scales.qparams_list.size(), Group{.sums = {0, 0}});
    for_each_band([&](const WeightBand& band) {
      for_each_run(band, scales, [&](Index number, Index begin, Index end) {
        Group& group = groups[number];
        const QuantParams& qparams = scales.qparams_list[number];
        const auto zero = static_cast<float>(qparams.zero_point);
        for (Index i = begin; i < end; ++i) {
          const float sum = (band.stored[i] - zero) * qparams.scale + band.changes[i];
          group.sums.include({sum, sum});
          group.least_code = std::min(group.least_code, band.stored[i]);
          group.movement += std::abs(band.changes[i]);
        }
      });
    });
    return groups;
  }

  // A group's largest weight has its last code, so half of all groups overflow a little. Clipping that one weight
  // costs less than a new scale, under which all of them have to be rounded.
  QuantParams qparams_after(QuantParams qparams, const Group& group, bool is_symmetric, bool is_block) const {
    if (is_symmetric && group.least_code > static_cast<float>(qparams.codes.least))
      qparams.codes = qparams.codes.narrow();
    const float slack =
        qparams.scale * std::max(1.0F, static_cast<float>(qparams.codes.most - qparams.codes.least) / 128);
    const kernels::Extremes span = qparams.span();
    if (!options_.may_rescale || (group.sums.low >= span.low - slack && group.sums.high <= span.high + slack))
      return qparams;
    QuantParams wider = qparams_covering(group.sums, qparams.codes, is_symmetric).value_or(qparams);
    wider.scale = std::max(wider.scale, qparams.scale);  // a bias's codes then cannot overflow
    if (is_block) wider.scale = block_scale(wider.scale);
    return wider;
  }

  // Returns the new qparams, or none if they stay.
  std::vector<QuantParams> merge_codes() {
    const ChannelQuantParams before = channel_qparams(tensor_);
    const std::vector<Group> groups = survey(before);
    const bool is_symmetric = before.is_symmetric();
    const double group_size = static_cast<double>(element_count(tensor_.shape)) / static_cast<double>(groups.size());
    std::vector<QuantParams> after;
    after.reserve(groups.size());
    for (std::size_t group = 0; group < groups.size(); ++group) {
      after.push_back(qparams_after(before.qparams_list[group], groups[group], is_symmetric, before.are_blocks));
    }
    const bool fits_scales = before.are_blocks && is_symmetric && options_.may_rescale;
    std::vector<float> sums;
    for_each_band([&](WeightBand& band) {
      for_each_run(band, before, [&](Index group, Index begin, Index end) {
        const QuantParams& from = before.qparams_list[group];
        QuantParams& to = after[group];
        // Changes of half a step are spread widely enough for nearest codes to keep them, with half the noise.
        const bool takes_nearest = groups[group].movement >= group_size * to.scale / 2;
        if (takes_nearest && fits_scales && end - begin == before.run) {
          sums.clear();
          for (Index i = begin; i < end; ++i) sums.push_back(band.stored[i] * from.scale + band.changes[i]);
          to.scale = closest_block_scale(sums, to);
        }
        const double per_step = 1.0 / to.scale, ratio = static_cast<double>(from.scale) / to.scale;
        const double offset =
            static_cast<double>(to.zero_point - to.codes.least) - static_cast<double>(from.zero_point) * ratio;
        const auto range = static_cast<double>(to.codes.most - to.codes.least);
        for (Index i = begin; i < end; ++i) {
          const double above_least =
              std::clamp(band.stored[i] * ratio + band.changes[i] * per_step + offset, 0.0, range);
          const double lift = takes_nearest ? 0.5 : chance(band.first + i);
          band.stored[i] = static_cast<float>(static_cast<Index>(above_least + lift) + to.codes.least);
        }
      });
      store(band);
    });
    const auto is_same = [](const QuantParams& a, const QuantParams& b) {
      return a.scale == b.scale && a.zero_point == b.zero_point;
    };
    if (std::ranges::equal(before.qparams_list, after, is_same)) return {};
    return after;
  }

  const Model& model_;
  TensorRef ref_;
  Tensor tensor_;
  int bits_;
  const Adapters::Factors& factors_;
  const MergeOptions& options_;
  std::vector<std::byte> bytes_;
};

}  // namespace

NewConstant merged_weights(const Model& model, TensorRef weights, const Adapters::Factors& factors,
                           const MergeOptions& options) {
  return LayerMerger(model, weights, factors, options).merge();
}

}  // namespace circlet
