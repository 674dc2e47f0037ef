#pragma once

// The symbolic side of Dim: polynomials with integer coefficients over atoms. An atom is a named dimension,
// or a function such as min(a,b) that arithmetic cannot see into.

#include <algorithm>
#include <cstdint>
#include <graft/core/detail/checked.hpp>
#include <graft/core/detail/text.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graft::detail {

/// The canonical texts of a term's atoms, sorted. Empty for the constant term.
using Monomial = std::vector<std::string>;

struct Term {
  Monomial atoms;
  std::int64_t coefficient = 0;
};

/// Terms in the order of their monomials, none with a zero coefficient. Every atom is at least zero.
using Polynomial = std::vector<Term>;

/// False on overflow.
[[gnu::cold]] inline bool add_term(Polynomial& sum, const Monomial& atoms, std::int64_t coefficient) {
  auto place = sum.begin();
  while (place != sum.end() && place->atoms < atoms) ++place;
  if (place == sum.end() || place->atoms != atoms) place = sum.insert(place, {atoms, 0});
  const auto total = checked_add(place->coefficient, coefficient);
  place->coefficient = total.value_or(0);
  if (place->coefficient == 0) sum.erase(place);
  return total.has_value();
}

[[gnu::cold]] inline std::optional<Polynomial> add(Polynomial a, const Polynomial& b) {
  for (const Term& term : b) {
    if (!add_term(a, term.atoms, term.coefficient)) return std::nullopt;
  }
  return a;
}

[[gnu::cold]] inline std::optional<Polynomial> multiply(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const Term& x : a) {
    for (const Term& y : b) {
      Monomial atoms = x.atoms;
      for (const std::string& atom : y.atoms)
        atoms.insert(std::upper_bound(atoms.begin(), atoms.end(), atom), atom);
      const auto coefficient = checked_multiply(x.coefficient, y.coefficient);
      if (!coefficient || !add_term(product, atoms, *coefficient)) return std::nullopt;
    }
  }
  return product;
}

/// The quotient, if `divisor` divides every term.
[[gnu::cold]] inline std::optional<Polynomial> divide_exactly(const Polynomial& a, const Term& divisor) {
  Polynomial quotient;
  for (Term term : a) {
    if (divisor.coefficient <= 0 || term.coefficient % divisor.coefficient != 0) return std::nullopt;
    for (const std::string& atom : divisor.atoms) {
      const auto found = std::lower_bound(term.atoms.begin(), term.atoms.end(), atom);
      if (found == term.atoms.end() || *found != atom) return std::nullopt;
      term.atoms.erase(found);
    }
    add_term(quotient, term.atoms, term.coefficient / divisor.coefficient);
  }
  return quotient;
}

/// "2*batch+1": equal for equal polynomials, and for no others.
[[gnu::cold]] inline std::string canonical_text(const Polynomial& polynomial) {
  std::string text;
  for (auto term = polynomial.rbegin(); term != polynomial.rend(); ++term) {
    if (!text.empty() && term->coefficient > 0) text += '+';
    if (term->atoms.empty() || term->coefficient != 1)
      text += cat(term->coefficient, term->atoms.empty() ? "" : "*");
    text += join(term->atoms, "*");
  }
  return text;
}

/// The name itself if it is an identifier. Otherwise it is quoted, so that a symbol "a+b" is not a sum.
[[gnu::cold]] inline std::string atom_for_symbol(std::string_view name) {
  constexpr std::string_view word = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (!name.empty() && name.front() > '9' && name.find_first_not_of(word) == std::string_view::npos)
    return std::string(name);
  std::string atom = "\"";
  for (const char c : name) atom.append(c == '"' ? 2 : 1, c);
  return atom + '"';
}

/// Ends the atom of a named dimension that is at least one. A name that has it is quoted.
inline constexpr char positive_mark = '\'';

/// The least that a term's atoms multiply to.
inline std::int64_t least_factor(const Term& term) {
  for (const std::string& atom : term.atoms) {
    if (atom.back() != positive_mark) return 0;
  }
  return 1;
}

struct Expression {
  std::string text;
  Polynomial polynomial;
  /// Set when the expression is one named dimension.
  std::string symbol;
};

/// The name that `atom_for_symbol` was given, or nothing if `polynomial` is not one symbol.
[[gnu::cold]] inline std::string symbol_in(const Polynomial& polynomial) {
  if (polynomial.size() != 1 || polynomial[0].coefficient != 1 || polynomial[0].atoms.size() != 1) return {};
  std::string_view atom = polynomial[0].atoms[0];
  if (atom.back() == positive_mark) atom.remove_suffix(1);
  if (atom.back() == ')') return {};
  if (atom.back() != '"') return std::string(atom);
  std::string name;
  for (std::size_t i = 1; i + 1 < atom.size(); i += atom[i] == '"' ? 2 : 1) name += atom[i];
  return name;
}

}  // namespace graft::detail
