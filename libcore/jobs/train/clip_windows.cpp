#include "jobs/train/clip_windows.h"

#include <algorithm>

#include "data/files/mix.h"
#include "data/wake_word.h"

namespace circlet {
namespace {

// docs/limits.md states it.
constexpr Index most_window_calls = 2000;
// Up to this length, padding the other clips costs too little to cut a recording for it.
constexpr Index short_window_calls = 128;
constexpr Index short_pause_calls = 8;

// The clip's class if that stands for everything else: 0 of a single score, or one of several that is named so.
std::optional<Index> background_class_of(const Dataset& data, Index clip, Index scores) {
  if (data.target_kind(0) == TargetKind::None) return std::nullopt;
  std::vector<float> target(scores);
  data.read_target(0, clip, target);
  if (scores == 1) return target[0] == 0 ? std::optional<Index>(0) : std::nullopt;
  const Index label = std::ranges::max_element(target) - target.begin();
  const std::vector<std::string>& names = data.class_names();
  return label < std::ssize(names) && means_everything_else(names[label]) ? std::optional(label) : std::nullopt;
}

}  // namespace

std::vector<Index> sorted_lengths(std::span<const Dataset* const> sets) {
  std::vector<Index> lengths;
  for (const Dataset* data : sets) {
    for (Index clip = 0; clip < data->size(); ++clip) lengths.push_back(data->calls(clip));
  }
  std::ranges::sort(lengths);
  return lengths;
}

ClipWindowShape shape_of_windows(std::span<const Dataset* const> sets, const ClipModel& model, Index skipped,
                                 bool has_context) {
  std::vector<Index> whole;  // the lengths of the clips that cannot be cut
  Index longest = 1;
  for (const Dataset* data : sets) {
    for (Index clip = 0; clip < data->size(); ++clip) {
      const Index calls = data->calls(clip);
      if (calls <= skipped) {
        fail(Code::BadData,
             "'{}' fills {} calls; expected more than the {} of @skip_calls. Skip fewer, or leave it out",
             data->sample_name(clip), calls, skipped);
      }
      longest = std::max(longest, calls);
      if (background_class_of(*data, clip, model.scores)) continue;
      if (calls > most_window_calls) {
        fail(Code::LimitExceeded,
             "'{}' fills {} calls; expected at most {}, since training goes through a clip's calls at once. Cut it "
             "into clips that each hold their class's sound",
             data->sample_name(clip), calls, most_window_calls);
      }
      whole.push_back(calls);
    }
  }
  if (whole.empty()) whole.push_back(1);
  std::ranges::sort(whole);
  const Index memory = std::min(model.memory, short_window_calls), overlap = std::max(memory, skipped);
  const Index needed = std::max(whole.back(), has_context ? memory + whole[whole.size() / 2] : 1);
  const Index uncut = has_context ? needed : std::clamp(2 * needed, short_window_calls, most_window_calls);
  if (longest <= uncut) return {std::max(needed, longest), skipped, overlap};
  // A third of a piece, at the least, is new.
  return {std::max({needed, overlap + overlap / 2 + 1, has_context ? 1 : short_window_calls}), skipped, overlap};
}

class ClipWindows::Draws {
 public:
  Draws(Index window, const EpochAugmentation& epoch)
      : state_(mix_bits(mix_bits(mix_bits(~epoch.seed) + static_cast<std::uint64_t>(epoch.epoch)) +
                        static_cast<std::uint64_t>(window))) {}

  Index below(Index limit) {
    return static_cast<Index>(mix_bits(state_ += golden_ratio) % static_cast<std::uint64_t>(limit));
  }
  // As between two words, or long enough to empty the state.
  Index pause(Index window_calls) { return below(below(2) == 0 ? short_pause_calls : window_calls); }

 private:
  std::uint64_t state_;
};

// Fills a window from its first call on.
class ClipWindows::Writer {
 public:
  Writer(const Dataset& data, const EpochAugmentation& epoch, std::span<float> out, Index calls)
      : data_(data), epoch_(epoch), out_(out), call_size_(std::ssize(out) / calls) {}

  Index position() const { return position_; }

  void play(Index clip, Index first, Index calls) {
    if (calls > 0) data_.read_calls(clip, first, next(calls), epoch_);
  }

  // Zeros are silence to only some front ends. The last call of a clip is that of its own room.
  void pause(Index calls, bool repeats_last) {
    if (!repeats_last || position_ == 0) return static_cast<void>(std::ranges::fill(next(calls), 0.0F));
    const std::span<const float> last = out_.subspan((position_ - 1) * call_size_, call_size_);
    for (Index call = 0; call < calls; ++call) std::ranges::copy(last, next(1).begin());
  }

 private:
  std::span<float> next(Index calls) {
    position_ += calls;
    return out_.subspan((position_ - calls) * call_size_, calls * call_size_);
  }

  const Dataset& data_;
  const EpochAugmentation& epoch_;
  std::span<float> out_;
  Index call_size_, position_ = 0;
};

ClipWindows::ClipWindows(const Dataset& data, const ClipModel& model, const ClipWindowShape& shape, bool has_context)
    : data_(data), shape_(shape), has_context_(has_context) {
  for (Index clip = 0; clip < data.size(); ++clip) {
    const std::optional<Index> background = background_class_of(data, clip, model.scores);
    const Index calls = data.calls(clip);
    for (Index first = 0;; first += shape.calls - shape.overlap) {
      pieces_.push_back({clip, first, std::min(shape.calls, calls - first), background});
      if (background && has_context) context_.push_back(pieces_.back());
      if (first + shape.calls >= calls) break;
    }
  }
  if (has_context && context_.empty()) context_ = pieces_;
}

std::vector<Index> ClipWindows::class_counts(int output) const {
  std::vector<Index> counts = data_.class_counts(output);
  for (const Piece& piece : pieces_) {
    if (output == 0 && piece.first > 0 && piece.background_class) ++counts[*piece.background_class];
  }
  return counts;
}

// A quarter of the clips start afresh, as `predict` has them, and half come as late as they can.
Index ClipWindows::start_of(const Piece& piece, Draws& draws) const {
  if (!has_context_ || piece.first > 0) return 0;
  const Index room = shape_.calls - piece.calls, kind = draws.below(4);
  return kind == 0 ? 0 : kind == 1 ? draws.below(room + 1) : room;
}

void ClipWindows::add_context(Writer& writer, Index end, Draws& draws) const {
  while (writer.position() < end) {
    const Index pause = std::min(draws.pause(shape_.calls), end - writer.position());
    writer.pause(pause, draws.below(2) == 0);
    const Piece& other = context_[draws.below(std::ssize(context_))];
    writer.play(other.clip, other.first, std::min(other.calls, end - writer.position()));
  }
}

void ClipWindows::read_calls(Index window, const EpochAugmentation& epoch, std::span<float> out) const {
  const Piece& piece = pieces_[window];
  Draws draws(window, epoch);
  Writer writer(data_, epoch, out, shape_.calls);
  if (const Index start = start_of(piece, draws); start > 0) {
    add_context(writer, start - draws.pause(shape_.calls), draws);
    writer.pause(start - writer.position(), draws.below(2) == 0);
  }
  writer.play(piece.clip, piece.first, piece.calls);
  if (has_context_ && piece.background_class) add_context(writer, shape_.calls, draws);
  // Zeros could make a NaN, which a gradient of zero would not cancel.
  writer.pause(shape_.calls - writer.position(), true);
}

void ClipWindows::read_counted(Index window, const EpochAugmentation& epoch, std::span<float> out) const {
  const Piece& piece = pieces_[window];
  Draws draws(window, epoch);
  // What surrounds the background is background too.
  const bool counts_context = has_context_ && piece.background_class;
  const Index start = counts_context ? 0 : start_of(piece, draws);
  const Index first = start + (piece.first > 0 ? shape_.overlap : shape_.skipped);
  const Index end = counts_context ? shape_.calls : start + piece.calls;
  for (Index call = 0; call < shape_.calls; ++call) out[call] = call >= first && call < end ? 1 : 0;
}

}  // namespace circlet
