// Usage: tokenize_texts TOKENIZER, for scripts/compare_tokens.py. Reads texts, each after its size in bytes and a line
// break. Prints a line for each: what its tokens decode to, in hexadecimal, then a colon and the tokens with their
// frame.
#include <fmt/ranges.h>

#include <iostream>

#include "base/diagnostic.h"
#include "data/text/tokenizer.h"

int main(int count, char** arguments) try {
  if (count != 2) return 2;
  const circlet::TextCodec codec = circlet::open_text_codec(arguments[1], {});
  for (std::streamsize size = 0; std::cin >> size && std::cin.ignore();) {
    std::string text(size, '\0');
    std::cin.read(text.data(), size);
    for (const char byte : codec.tokenizer->decode(codec.tokenizer->encode(text, false)))
      fmt::print("{:02x}", static_cast<unsigned char>(byte));
    const std::vector<circlet::Token> tokens = codec.tokenizer->encode(text, true);
    fmt::print(":{}\n", fmt::join(tokens, " "));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
