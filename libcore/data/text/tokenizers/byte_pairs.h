// Byte-pair encoding: a piece starts as its characters, and neighbours merge in the order of a list.
#pragma once

#include "data/text/tokenizers/json_file.h"

namespace circlet::tokenizers {

class BytePairModel {
 public:
  // Takes the file's vocabulary.
  explicit BytePairModel(JsonFile& file);

  const Vocabulary& vocabulary() const { return vocabulary_; }
  // Appends. Its time is n log n in the piece's length.
  void encode(std::string_view piece, std::vector<Token>& tokens) const;

 private:
  struct Merge {
    Token left, right, result;
    std::uint32_t rank;
  };

  void index_merges(const StringList& pairs);
  const Merge* find_merge(Token left, Token right) const;
  bool append_bytes(std::string_view character, std::vector<Token>& tokens) const;
  std::vector<Token> characters_of(std::string_view piece) const;

  Vocabulary vocabulary_;
  std::vector<Merge> merges_;                // by left, then by right
  std::vector<std::uint32_t> merge_starts_;  // for each left token, and one more
  std::string unknown_;                      // a token's text; without one, unknown characters are left out
  bool fuses_unknown_ = false, falls_back_to_bytes_ = false, takes_whole_pieces_ = false;
};

}  // namespace circlet::tokenizers
