#include "data/sound/clip_calls.h"

#include <algorithm>
#include <cmath>

#include "data/files/array.h"
#include "data/files/file_decoding.h"
#include "data/sound/recording.h"
#include "format/checksum.h"

namespace circlet {

// Training shifts a clip by a tenth of a second's input, which is as far as a word can then be from a window's start.
CallCut CallCut::of(const ClipFormat& format, bool keeps_state, Index skipped) {
  if (keeps_state) return {format, format.frames, skipped};
  return {.format = format, .hop = std::max<Index>(1, (format.frames + 2) / 5), .pads = true};
}

// A thread's own. It adds recordings' frames to a file, a block at a time. Where a front end needs a whole clip, each
// call is one to it, and so a block, and overlapping calls are stored apart.
class ClipCalls::Cutter {
 public:
  explicit Cutter(const CallCut& cut)
      : cut_(cut),
        front_end_(cut.format.front_end()),
        has_lone_calls_(front_end_->needs_whole_clip()),
        block_frames_(std::max(cut.format.frames, has_lone_calls_ ? 0 : block_samples / front_end_->hop())),
        advance_((has_lone_calls_ ? cut.hop : block_frames_) * front_end_->hop()),
        samples_(std::max(front_end_->samples_for(block_frames_), advance_)),
        frames_(block_frames_ * cut.format.width) {}

  Stored store(const std::string& path) {
    const ClipFormat& format = cut_.format;
    Recording recording(path, format.sample_rate);
    front_end_->restart();
    const Index first = end_;
    Index filled = recording.read(samples_), length = filled;
    if (cut_.pads && filled < format.samples) {
      std::fill(samples_.begin() + filled, samples_.end(), 0.0F);
      filled = format.samples;
    }
    while (true) {
      const Index frames = std::min(block_frames_, front_end_->frames_in(filled));
      if (frames >= (has_lone_calls_ ? block_frames_ : 1)) append(frames);
      if (filled < std::ssize(samples_)) break;
      std::shift_left(samples_.begin(), samples_.end(), advance_);
      const Index more = recording.read(std::span(samples_).last(advance_));
      filled += more - advance_;
      length += more;
    }
    const Index frames = (end_ - first) / format.width, step = has_lone_calls_ ? format.frames : cut_.hop;
    const Index calls = frames < format.frames ? 0 : (frames - format.frames) / step + 1;
    if (calls <= cut_.skipped) refuse_as_short(length);
    return {file_, first, calls};
  }

 private:
  static constexpr Index block_samples = 16384;

  void append(Index count) {
    const std::span<float> frames = std::span(frames_).first(count * cut_.format.width);
    front_end_->compute(std::span(samples_).first(front_end_->samples_for(count)), frames);
    if (!std::ranges::all_of(frames, [](float value) { return std::isfinite(value); })) {
      fail(Code::BadData, "expected samples in -1..1, found some so large that their features are not finite");
    }
    file_->write(end_ * Index{sizeof(float)}, std::as_bytes(frames));
    end_ += std::ssize(frames);
  }

  [[noreturn]] void refuse_as_short(Index length) const {
    const double rate = cut_.format.sample_rate;
    const Index needed = front_end_->samples_for(cut_.skipped * cut_.hop + cut_.format.frames);
    fail(Code::BadData, "expected at least {:.4g} s for one call{}, found {:.4g} s; add silence to it{}",
         static_cast<double>(needed) / rate,
         cut_.skipped > 0 ? compose(" after the {} of @skip_calls", cut_.skipped) : Message{},
         static_cast<double>(length) / rate, cut_.skipped > 0 ? ", or skip fewer" : "");
  }

  CallCut cut_;
  std::unique_ptr<FrontEnd> front_end_;
  bool has_lone_calls_;
  Index block_frames_;
  Index advance_;  // in samples, from each block to the next
  std::vector<float> samples_, frames_;
  std::shared_ptr<const DataFile> file_ = DataFile::temporary("the recordings' frames");
  Index end_ = 0;  // the values in it
};

ClipCalls::ClipCalls(const PathList& paths, const CallCut& cut, const DataContext& context)
    : call_values_(cut.format.values()), clips_(paths.size()) {
  const std::unique_ptr<FrontEnd> front_end = cut.format.front_end();
  stride_ = front_end->needs_whole_clip() ? call_values_ : cut.hop * cut.format.width;
  seconds_per_call_ = static_cast<double>(cut.hop * front_end->hop()) / cut.format.sample_rate;
  FileDecoding decoding(paths, "clips", call_values_ * Index{sizeof(float)}, Cluster::alone());
  decoding.run(context, [&]() -> FileDecoding::Decode {
    return [this, cutter = std::make_shared<Cutter>(cut), middle = std::vector<float>(call_values_)](
               Index clip, const std::string& path) mutable {
      clips_[clip] = cutter->store(path);
      read(clip, calls(clip) / 2, middle);
      return std::as_bytes(std::span(middle));
    };
  });
  middle_calls_ = decoding.finish(context.progress);
}

void ClipCalls::read(Index clip, Index first_call, std::span<float> out) const {
  const Stored& stored = clips_[clip];
  const Index together = stride_ == call_values_ ? std::ssize(out) : call_values_;
  for (Index done = 0, call = first_call; done < std::ssize(out); done += together, ++call) {
    stored.file->read((stored.first + call * stride_) * Index{sizeof(float)},
                      std::as_writable_bytes(out.subspan(done, together)));
  }
}

std::uint32_t ClipCalls::checksum(std::uint32_t so_far, Index clip) const {
  const Stored& stored = clips_[clip];
  const Index values = (stored.calls - 1) * stride_ + call_values_;
  in_pieces<std::byte, 65536>(values * Index{sizeof(float)}, [&](Index start, std::span<std::byte> piece) {
    stored.file->read(stored.first * Index{sizeof(float)} + start, piece);
    so_far = crc32_of(piece, so_far);
  });
  return so_far;
}

}  // namespace circlet
