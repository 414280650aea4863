// Sound files as a model's input.
#pragma once

#include "data/clip_shapes.h"
#include "data/sources/source.h"

namespace circlet {

// Decoding takes long, so the constructor refuses all that can be refused without it.
class ClipInput {
 public:
  ClipInput(const GivenData& given, const DataUser& user);

  // Makes these files the input, and the samples' names. Throws one Error that names all which cannot be read.
  void read(const PathList& paths, OpenedData& opened) const;

 private:
  bool takes_calls() const { return user_.context.keeps_state || user_.context.streams; }
  std::shared_ptr<const ByteSource> read_calls(const PathList& paths, OpenedData& opened) const;

  const GivenData& given_;
  const DataUser& user_;
  const Port& input_;
  InputReading reading_;
  ClipFormat format_;
};

}  // namespace circlet
