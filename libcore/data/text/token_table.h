// The rows of a JSONL file, tokenized once and then read by number.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "data/text/token_rows.h"
#include "io/records.h"

namespace circlet {

// How a decoder's data becomes tokens.
struct TextReading {
  TextCodec codec;
  TokenLimits limits;
};

// A row ends with its last token that counts, since nothing before it depends on what follows.
struct RowSize {
  Index tokens = 0;
  Index counted = 0;  // of those, the ones to be learned

  // That a model runs over. The last token is only a target.
  Index positions() const { return tokens - 1; }
};

// All but a few megabytes lie in a temporary file. Reading is safe from several threads at once, and allocates nothing.
class TokenTable {
 public:
  // Throws as read_token_rows() does, or what `poll` throws between rows.
  TokenTable(const ByteSource& file, const std::string& path, const TextReading& reading, int threads, const Warn& warn,
             const std::function<void()>& poll);

  Index rows() const { return places_.size(); }
  RowSize size_of(Index row) const { return places_[row].size; }
  // "chats.jsonl, line 12".
  std::string name_of(Index row) const;

  // Each fills the row's positions(): with its tokens, and with the one after each, or -1 where that does not count.
  void read_tokens(Index row, std::span<std::int64_t> out) const;
  void read_next_tokens(Index row, std::span<float> out) const;
  // Continues a CRC-32 over the row's tokens, and which of them count.
  std::uint32_t checksum(std::uint32_t so_far, Index row) const;

 private:
  struct Place {
    Index first = 0;  // among all the tokens
    Index line = 0;
    RowSize size;
  };

  template <class Visit>
  void visit_stored(Index first, Index count, const Visit& visit) const;

  std::string path_;
  Records<Token> tokens_;  // one that does not count is stored as its complement
  Records<Place> places_;
};

}  // namespace circlet
