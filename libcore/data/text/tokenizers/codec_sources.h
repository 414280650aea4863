// The two places that a codec comes from.
#pragma once

#include "data/text/tokenizer.h"
#include "format/bundle/bundle_text.h"

namespace circlet::tokenizers {

// A Hugging Face folder, or a tokenizer's file with whatever else of such a folder lies beside it.
TextCodec codec_of_files(const std::string& path);

TextCodec codec_of_bundle(const BundleText& bundle);

}  // namespace circlet::tokenizers
