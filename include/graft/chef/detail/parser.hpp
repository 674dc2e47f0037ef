#pragma once

#include <cmath>
#include <graft/chef/detail/block.hpp>
#include <graft/chef/detail/grammar.hpp>
#include <graft/core/detail/system/reals.hpp>

namespace graft::chef::detail {

inline bool fits(Kind kind, bool is_negative, std::uint64_t magnitude) {
  const bool is_signed = kind == Kind::int8 || kind == Kind::int32 || kind == Kind::int64;
  const std::uint64_t most = UINT64_MAX >> (64 - 8 * wire::size_of(kind) + (is_signed ? 1 : 0));
  return is_negative ? is_signed && magnitude <= most + 1 : magnitude <= most;
}

/// Parses protobuf's text format, and checks it against a grammar, which also bounds the depth.
class Parser {
 public:
  Parser(std::string_view recipe, Format format) : scanner_(recipe), format_(format) {}

  Block parse(const Rule& grammar) {
    Block recipe{scanner_.rest()};
    while (!scanner_.at_end()) parse_field(grammar, recipe);
    return recipe;
  }

 private:
  void parse_field(const Rule& parent, Block& block) {
    const std::string_view name = scanner_.word();
    if (name.empty()) scanner_.expected("a field name");
    if (is_digit(name[0])) refuse(name, "expected a field name, not ", excerpt(name), "; a list goes in [ ]");
    const Rule& rule = rule_named(parent, name);
    Block::Entry& entry = entry_for(rule, name, block);
    if (!scanner_.accept(':') && rule.kind != Kind::table) scanner_.expected(cat("':' after ", name));
    if (!rule.is_repeated || !scanner_.accept('[')) {
      parse_value(rule, name, entry);
    } else if (!scanner_.accept(']')) {
      do parse_value(rule, name, entry);
      while (scanner_.accept(','));
      if (!scanner_.accept(']')) scanner_.expected("',' or ']'");
    }
    if (!scanner_.accept(',')) scanner_.accept(';');
  }

  static const Rule& rule_named(const Rule& parent, std::string_view name) {
    if (const Rule* rule = parent.child(name)) return *rule;
    std::vector<std::string_view> known;
    for (const Rule& rule : parent.children) {
      known.push_back(rule.name);
      if (!rule.alias.empty()) known.push_back(rule.alias);
    }
    refuse_unknown(name, parent.name.empty() ? "field" : cat(parent.name, " field"), name, known);
  }

  static Block::Entry& entry_for(const Rule& rule, std::string_view name, Block& block) {
    for (Block::Entry& entry : block.entries) {
      if (entry.name != rule.name) continue;
      if (!rule.is_repeated) refuse(name, quote(name), " is given twice");
      return entry;
    }
    return block.entries.emplace_back(Block::Entry{rule.name});
  }

  void parse_value(const Rule& rule, std::string_view name, Block::Entry& entry) {
    if (rule.kind == Kind::table) {
      parse_block(rule, entry.blocks.emplace_back(Block{name}));
    } else if (rule.kind == Kind::string) {
      if (!scanner_.at_string()) scanner_.expected(cat("a quoted string for ", name));
      unescaped_.clear();
      entry.scalars.push_back({scanner_.string(unescaped_)});
    } else {
      entry.scalars.push_back(parse_scalar(rule));
    }
  }

  void parse_block(const Rule& rule, Block& block) {
    const bool has_braces = scanner_.accept('{');
    if (!has_braces && !scanner_.accept('<')) scanner_.expected(cat("'{' after ", block.source));
    while (!scanner_.accept(has_braces ? '}' : '>')) {
      if (scanner_.at_end()) refuse(block.source, "this ", rule.name, " block is never closed");
      parse_field(rule, block);
    }
  }

  /// A word and its sign.
  struct Token {
    std::string_view source;
    std::string_view word;
    bool is_negative;
  };

  Scalar parse_scalar(const Rule& rule) {
    const char* const start = scanner_.rest().data();
    const bool is_negative = scanner_.accept('-');
    const std::string_view word = scanner_.word();
    if (word.empty())
      scanner_.expected(cat(rule.names == Names::none ? "a value" : "a bare name", " for ", rule.name));
    const Token token{{start, word.data() + word.size()}, word, is_negative};
    if (rule.names != Names::none) return {token.source, keyword(rule, token)};
    if (rule.kind == Kind::boolean) return {token.source, boolean(rule, token)};
    return {token.source, rule.kind == Kind::float32 ? real(rule, token) : integer(rule, token)};
  }

  static Bits boolean(const Rule& rule, const Token& token) {
    for (const char* spelling : {"true", "True", "t", "1"})
      if (token.source == spelling) return 1;
    for (const char* spelling : {"false", "False", "f", "0"})
      if (token.source == spelling) return 0;
    refuse(token.source, rule.name, " must be true or false, not ", excerpt(token.source));
  }

  static Bits integer(const Rule& rule, const Token& token) {
    const bool is_hex = token.word.starts_with("0x") || token.word.starts_with("0X");
    const char* const end = token.word.data() + token.word.size();
    std::uint64_t magnitude = 0;
    const auto [rest, failure] = std::from_chars(token.word.data() + (is_hex ? 2 : 0), end, magnitude,
                                                 is_hex                 ? 16
                                                 : token.word[0] == '0' ? 8
                                                                        : 10);
    if (failure == std::errc::invalid_argument || rest != end)
      refuse(token.source, rule.name, " must be an integer, not ", excerpt(token.source));
    if (token.is_negative && !fits(rule.kind, true, 0))
      refuse(token.source, rule.name, " cannot be negative",
             rule.name == "dim" ? "; put -1 in shape_signature" : "");
    if (failure != std::errc() || !fits(rule.kind, token.is_negative, magnitude))
      refuse(token.source, excerpt(token.source), " is out of range for ", rule.name);
    return static_cast<Bits>(token.is_negative ? 0 - magnitude : magnitude);
  }

  /// Protobuf reads a double and then narrows it.
  static Bits real(const Rule& rule, const Token& token) {
    const char* const end = token.word.data() + token.word.size();
    double value = 0;
    const auto [rest, failure] =
        graft::detail::os::from_chars(token.word.data(), token.word.data() + token.word.size(), value);
    const bool is_octal = token.word.size() > 1 && token.word[0] == '0' && is_digit(token.word[1]);
    const bool is_whole = rest == end || (rest + 1 == end && (*rest | 0x20) == 'f' && std::isfinite(value));
    if (failure == std::errc::invalid_argument || is_octal || !is_whole)
      refuse(token.source, rule.name, " must be a decimal number, not ", excerpt(token.source));
    if (failure != std::errc())
      refuse(token.source, excerpt(token.source), " is out of range for ", rule.name);
    return wire::bits_of(static_cast<float>(token.is_negative ? -value : value));
  }

  Bits keyword(const Rule& rule, const Token& token) const {
    const bool is_number = is_digit(token.word[0]);
    const Bits number = is_number ? integer(rule, token) : 0;
    const auto matches = [&](const Keyword& known) {
      return is_number ? known.number == number : known.name == token.source;
    };
    std::vector<std::string_view> names;
    for (const Keyword& known : keywords(rule.names, format_)) {
      if (matches(known)) return known.number;
      names.push_back(known.name);
    }
    for (const Keyword& known : keywords(rule.names, Format::circle))
      if (matches(known)) refuse(token.source, known.name, " is only for Circle models");
    if (is_number) refuse(token.source, "no ", rule.name, " has the number ", number);
    refuse_unknown(token.source, rule.name, token.source, names);
  }

  Scanner scanner_;
  Format format_;
  std::string unescaped_;
};

}  // namespace graft::chef::detail
