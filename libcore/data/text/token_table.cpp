#include "data/text/token_table.h"

#include <algorithm>

#include "data/files/array.h"
#include "format/checksum.h"
#include "io/spool.h"

namespace circlet {

TokenTable::TokenTable(const ByteSource& file, const std::string& path, const TextReading& reading, int threads,
                       const Warn& warn, const std::function<void()>& poll)
    : path_(path) {
  Spool tokens(path), places(path);
  read_token_rows(file, path, reading.codec, reading.limits, threads, warn, [&](TokenRow row) {
    poll();
    while (!row.counts.back()) row.counts.pop_back();
    row.tokens.resize(row.counts.size());
    for (std::size_t i = 0; i < row.tokens.size(); ++i) {
      if (!row.counts[i]) row.tokens[i] = ~row.tokens[i];
    }
    const RowSize size{std::ssize(row.tokens), std::count(row.counts.begin(), row.counts.end(), true)};
    places.append_value(Place{tokens.size() / Index{sizeof(Token)}, row.line, size});
    tokens.append(std::as_bytes(std::span(row.tokens)));
  });
  tokens_ = Records<Token>(tokens);
  places_ = Records<Place>(places);
}

std::string TokenTable::name_of(Index row) const { return fmt::format("{}, line {}", path_, places_[row].line); }

// Calls visit(start, piece).
template <class Visit>
void TokenTable::visit_stored(Index first, Index count, const Visit& visit) const {
  in_pieces<Token>(count, [&](Index start, std::span<Token> piece) {
    tokens_.read(first + start, piece);
    visit(start, piece);
  });
}

void TokenTable::read_tokens(Index row, std::span<std::int64_t> out) const {
  visit_stored(places_[row].first, std::ssize(out), [&](Index start, std::span<const Token> piece) {
    std::ranges::transform(piece, out.begin() + start, [](Token stored) { return stored < 0 ? ~stored : stored; });
  });
}

void TokenTable::read_next_tokens(Index row, std::span<float> out) const {
  visit_stored(places_[row].first + 1, std::ssize(out), [&](Index start, std::span<const Token> piece) {
    std::ranges::transform(piece, out.begin() + start,
                           [](Token stored) { return static_cast<float>(std::max(stored, -1)); });
  });
}

std::uint32_t TokenTable::checksum(std::uint32_t so_far, Index row) const {
  const Place place = places_[row];
  so_far = crc32_of(std::as_bytes(std::span(&place.size, 1)), so_far);
  visit_stored(place.first, place.size.tokens,
               [&](Index, std::span<const Token> piece) { so_far = crc32_of(std::as_bytes(piece), so_far); });
  return so_far;
}

}  // namespace circlet
