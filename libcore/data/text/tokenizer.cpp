#include "data/text/tokenizer.h"

#include <malloc.h>

#include "base/diagnostic.h"
#include "data/text/tokenizers/codec_sources.h"

namespace circlet {

TextCodec open_text_codec(const std::optional<std::string>& path, const Bytes& bundle) {
  if (!path && bundle.empty())
    fail(Code::BadTokenizer, "the model holds no tokenizer; name its folder or its .model file with @tokenizer");
  TextCodec codec = path ? tokenizers::codec_of_files(*path) : tokenizers::codec_of_bundle(read_bundle_text(bundle));
  malloc_trim(0);  // parsing needed several times the memory that stays
  return codec;
}

}  // namespace circlet
