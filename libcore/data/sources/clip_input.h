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
  const GivenData& given_;
  const DataUser& user_;
  const Port& input_;
  InputReading reading_;
  ClipFormat format_;
};

}  // namespace circlet
