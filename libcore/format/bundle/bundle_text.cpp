#include "format/bundle/bundle_text.h"

#include <zlib.h>

#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "base/as_characters.h"
#include "base/diagnostic.h"
#include "format/bundle/bundle.h"

namespace circlet {
namespace {

constexpr std::uint64_t most_tokenizer_bytes = std::uint64_t{1} << 28;
constexpr std::size_t most_settings_bytes = std::size_t{1} << 22;

Bytes inflate_tokenizer(const Bytes& section) {
  const auto damaged = [](std::string_view cause) {
    fail(Code::CorruptFile, "the tokenizer.json in the .litertlm file is damaged: {}", cause);
  };
  std::uint64_t declared = 0;
  if (section.size() < sizeof declared) damaged("it is cut short");
  std::memcpy(&declared, section.data(), sizeof declared);
  constexpr std::uint64_t best_ratio = 1032;  // of deflate
  if (declared == 0 || declared / best_ratio > section.size()) damaged("its size does not fit its data");
  if (declared > most_tokenizer_bytes) {
    fail(Code::LimitExceeded, "the tokenizer.json in the .litertlm file has {} bytes; expected at most {}", declared,
         most_tokenizer_bytes);
  }
  std::vector<Bytef> text(declared);
  uLongf size = declared;
  const int status = uncompress(text.data(), &size, reinterpret_cast<const Bytef*>(section.data()) + sizeof declared,
                                section.size() - sizeof declared);
  if (status == Z_DATA_ERROR) damaged("it does not unpack");
  if (status != Z_OK || size != declared) damaged("its size does not fit its data");
  return Bytes(std::move(text));
}

// Calls visit(number, bytes) for each of a protobuf's strings and nested messages.
template <class Visit>
void for_each_part(protozero::data_view message, Visit visit) {
  for (protozero::pbf_reader reader(message); reader.next();) {
    if (reader.wire_type() != protozero::pbf_wire_type::length_delimited) {
      reader.skip();
      continue;
    }
    const protozero::pbf_tag_type number = reader.tag();
    visit(number, reader.get_view());
  }
}

// A repeated number may come packed, or one at a time.
std::vector<std::int32_t> read_token_ids(protozero::data_view message) {
  std::vector<std::int32_t> ids;
  for (protozero::pbf_reader reader(message); reader.next(1);) {
    if (reader.wire_type() == protozero::pbf_wire_type::varint) {
      ids.push_back(reader.get_int32());
    } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
      for (const std::int32_t id : reader.get_packed_int32()) ids.push_back(id);
    } else {
      reader.skip();
    }
  }
  return ids;
}

BundleToken read_token(protozero::data_view message) {
  BundleToken token;
  for_each_part(message, [&](int number, protozero::data_view part) {
    if (number == 1) token = {.ids = read_token_ids(part)};
    if (number == 2) token = {.text = part.to_string()};
  });
  return token;
}

std::vector<TurnAffixes> read_turns(protozero::data_view message) {
  static constexpr const char* roles[] = {"user", "assistant", "system"};
  std::vector<TurnAffixes> turns;
  for_each_part(message, [&](int role, protozero::data_view affixes) {
    if (role > std::ssize(roles)) return;
    std::erase_if(turns, [&](const TurnAffixes& earlier) { return earlier.role == roles[role - 1]; });
    TurnAffixes& turn = turns.emplace_back(TurnAffixes{roles[role - 1]});
    for_each_part(affixes, [&](int number, protozero::data_view part) {
      if (number == 1) turn.prefix = part.to_string();
      if (number == 2) turn.suffix = part.to_string();
    });
  });
  return turns;
}

void read_chat_settings(const Bytes& section, BundleText& text) try {
  if (section.size() > most_settings_bytes) {
    fail(Code::LimitExceeded, "the chat settings in the .litertlm file have {} bytes; expected at most {}",
         section.size(), most_settings_bytes);
  }
  const std::string_view message = as_characters(section);
  for_each_part({message.data(), message.size()}, [&](int number, protozero::data_view part) {
    if (part.empty()) return;
    if (number == 1) text.start = read_token(part);
    if (number == 2) text.stops.push_back(read_token(part));
    if (number == 3) text.turns = read_turns(part);
    if (number == 7) text.chat_template = part.to_string();
  });
} catch (const protozero::exception& error) {
  fail(Code::CorruptFile, "the chat settings in the .litertlm file are damaged: {}", error.what());
}

}  // namespace

BundleText read_bundle_text(const Bytes& bundle) {
  const Bundle parsed = parse_bundle(bundle);
  BundleText text;
  if (const auto* json = parsed.find(SectionType::TokenizerJson)) text.tokenizer_json = inflate_tokenizer(json->bytes);
  if (const auto* pieces = parsed.find(SectionType::SentencePiece)) text.sentencepiece = pieces->bytes;
  if (const auto* settings = parsed.find(SectionType::Settings)) read_chat_settings(settings->bytes, text);
  return text;
}

}  // namespace circlet
