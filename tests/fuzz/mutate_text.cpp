#include <cctype>
#include <string_view>

#include "mutation.hpp"

namespace {

struct Word {
  std::size_t start;
  std::size_t length;
};

bool is_number(std::string_view word) {
  return word.find_first_not_of("0123456789.-+e") == word.npos && word != "e";
}

/// The words after each name. Choosing a name first keeps the many ids and dims from taking every turn.
std::map<std::string, std::vector<Word>> words_by_name(std::string_view text) {
  const auto is_in_word = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("_.-+", c) != nullptr;
  };
  std::map<std::string, std::vector<Word>> words;
  std::string_view name;
  for (std::size_t start = 0, end = 0; start < text.size(); start = ++end) {
    while (end < text.size() && is_in_word(text[end])) ++end;
    if (end == start) continue;
    const std::string_view word = text.substr(start, end - start);
    const bool is_name = end < text.size() && std::strchr("=:>", text[end]) != nullptr;
    if (!is_name) words[std::string(name)].push_back({start, word.size()});
    if (is_name) name = word;
  }
  return words;
}

void change_word(std::string& text, fuzz::Dice& dice) {
  static fuzz::Pool<std::string> pool;
  const auto all = words_by_name(text);
  if (all.empty()) return;
  const auto& [name, words] = dice.any_of(all);
  const auto [start, length] = dice.any_of(words);
  const std::string old = text.substr(start, length);
  const Word sibling = dice.any_of(words);
  std::string word =
      dice.one_in(4) ? text.substr(sibling.start, sibling.length) : pool.exchange(name, old, dice);
  if (is_number(old) && !dice.one_in(8))
    word = dice.one_in(12) ? std::to_string(dice.real()) : std::to_string(dice.integer());
  if (dice.one_in(12)) word = dice.one_in(2) ? old + "," + word : "";
  text.replace(start, length, word);
}

/// Drops a line, or puts beside it one that starts alike.
void change_line(std::string& text, fuzz::Dice& dice) {
  static fuzz::Pool<std::string> pool;
  const std::size_t start = text.rfind('\n', dice.below(text.size())) + 1;
  const std::string line = text.substr(start, text.find('\n', start) + 1 - start);
  const std::string other = pool.exchange(line.substr(0, line.find_first_not_of(" \t") + 3), line, dice);
  text.replace(start, dice.one_in(3) ? 0 : line.size(), dice.one_in(3) ? "" : other);
}

/// What follows a zero byte is weights.
void change_text(std::string& bytes, fuzz::Dice& dice) {
  std::string text = bytes.substr(0, bytes.find('\0'));
  const bool has_weights = text.size() < bytes.size();
  std::string weights = has_weights ? bytes.substr(text.size() + 1) : "";
  if (!weights.empty() && dice.one_in(4)) {
    weights.resize((weights.size() + 7) / 8 * 8);
    dice.change_element(weights);
  } else if (!text.empty()) {
    dice.one_in(6) ? change_line(text, dice) : change_word(text, dice);
  }
  bytes = has_weights ? text + '\0' + weights : text;
}

}  // namespace

extern "C" std::size_t mutate_text(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
  return fuzz::mutate(data, size, room, seed, change_text);
}
