// Whole recordings, each as the calls of a model that it fills. Their frames lie in temporary files.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "data/files/data_request.h"
#include "data/files/path_list.h"
#include "data/sound/clip_format.h"

namespace circlet {

// How a recording is cut.
struct CallCut {
  ClipFormat format;  // of one call
  Index hop = 0;      // in frames, from each call to the next
  Index skipped = 0;  // a recording has to fill more calls than these
  bool pads = false;  // with silence up to one call, in place of that

  // Calls follow each other for a model that keeps state. Otherwise they overlap.
  static CallCut of(const ClipFormat& format, bool keeps_state, Index skipped);
};

// Reading is safe from several threads at once, and allocates nothing.
class ClipCalls {
 public:
  // Decodes on the context's threads, in memory that does not grow with a recording's length. Each process decodes
  // them all. Throws one Error that names every clip which cannot be read or is too short.
  ClipCalls(const PathList& paths, const CallCut& cut, const DataContext& context);

  Index calls(Index clip) const { return clips_[clip].calls; }
  double seconds_per_call() const { return seconds_per_call_; }
  // One call of each clip, from its middle, for what only looks at a few values.
  const std::shared_ptr<const ByteSource>& middle_calls() const { return middle_calls_; }

  // Fills `out` with calls that the clip has.
  void read(Index clip, Index first_call, std::span<float> out) const;
  // Continues a CRC-32 over the clip's frames.
  std::uint32_t checksum(std::uint32_t so_far, Index clip) const;

 private:
  class Cutter;
  struct Stored {
    std::shared_ptr<const DataFile> file;
    Index first = 0;  // value in it
    Index calls = 0;
  };

  Index call_values_;
  Index stride_;  // in stored values, from each call to the next
  double seconds_per_call_;
  std::vector<Stored> clips_;
  std::shared_ptr<const ByteSource> middle_calls_;
};

}  // namespace circlet
