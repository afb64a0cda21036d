#include "baseline/kernel_pairs.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>

#include "base/text.hpp"
#include "model/kernel_name.hpp"
#include "model/symbol.hpp"

namespace paceline {
namespace {

/// Takes a bracketed list off the end of `text`, and returns its items.
std::vector<std::string> take_list(std::string& text, char closing) {
  std::vector<std::string> items;
  if (text.empty() || text.back() != closing) return items;
  int depth = 0;
  for (std::size_t at = text.size(), end = at - 1; at-- > 0;) {
    const std::string_view c(&text[at], 1);
    depth += static_cast<int>(contains(")>]}", c)) - static_cast<int>(contains("(<[{", c));
    if (depth > 1 || (depth == 1 && c != ",")) continue;
    const std::string_view item = trim(std::string_view(text).substr(at + 1, end - at - 1));
    if (!item.empty()) items.emplace(items.begin(), item);
    end = at;
    if (depth == 0) {
      text.erase(at);
      break;
    }
  }
  return items;
}

/// A name such as `ns::tile<float, 4>(float*) [tile_cu]`, in parts.
struct Declaration {
  explicit Declaration(const std::string& name) : function(without_numbers(name)) {
    tags = take_list(function, ']');
    function = std::string(trim(function));
    text = function;
    parameters = take_list(function, ')');
    arguments = take_list(function, '>');
  }

  /// A long one has a hash in place of its namespace and parameters.
  bool is_abridged() const { return !tags.empty() && !ends_with(text, ")"); }

  /// All but the last so many template arguments and parameters.
  std::string without_last(std::size_t of_arguments, std::size_t of_parameters) const {
    const auto start_of = [](std::vector<std::string> list, std::size_t dropped) {
      list.resize(list.size() - std::min(dropped, list.size()));
      return "\n" + join(list, ",");
    };
    return function + start_of(arguments, of_arguments) + start_of(parameters, of_parameters) +
           start_of(tags, 0);
  }

  std::string text;  ///< Without the tags.
  std::string function;
  std::vector<std::string> arguments;
  std::vector<std::string> parameters;
  std::vector<std::string> tags;
};

/// Pairs the kernels of two tables by one clue after another. A clue gives a kernel on one side a
/// key, and kernels with equal keys are the same.
class Pairing {
 public:
  enum Side : std::size_t { kBefore, kNow };
  enum class Match { same_figures, only_one, only_one_of_same_figures, lightest_first };
  using Clue = std::function<std::string(const std::string& name, Side side)>;

  Pairing(const Usages& before, const Usages& now) {
    sides_[kBefore].assign(before.begin(), before.end());
    sides_[kNow].assign(now.begin(), now.end());
  }

  void pair_by(Match match, const Clue& clue) {
    if (sides_[kBefore].empty() || sides_[kNow].empty()) return;
    const bool with_figures =
        match == Match::same_figures || match == Match::only_one_of_same_figures;
    const bool must_be_unique =
        match == Match::only_one || match == Match::only_one_of_same_figures;
    std::map<std::pair<std::string, decltype(Usage().figures())>, Sides> groups;
    for (const Side side : {kBefore, kNow}) {
      for (NamedUsage& each : std::exchange(sides_[side], {})) {
        const Usage figures = with_figures ? each.second : Usage();
        groups[{clue(each.first, side), figures.figures()}][side].push_back(std::move(each));
      }
    }
    for (auto& [key, group] : groups) {
      const auto [fewest, most] = std::minmax({group[kBefore].size(), group[kNow].size()});
      const std::size_t count = must_be_unique && most > 1 ? 0 : fewest;
      if (match == Match::lightest_first) line_up(group);
      for (std::size_t i = 0; i < count; ++i)
        names_[group[kBefore][i].first] = group[kNow][i].first;
      for (const Side side : {kBefore, kNow})
        std::move(group[side].begin() + static_cast<long>(count), group[side].end(),
                  std::back_inserter(sides_[side]));
    }
  }

  /// Takes out those of the baseline that are there as PTX.
  void set_aside(const std::set<std::string>& ptx_only) {
    auto& left = sides_[kBefore];
    const auto is_ptx = [&](auto& each) { return ptx_only.count(without_numbers(each.first)) > 0; };
    left.erase(std::remove_if(left.begin(), left.end(), is_ptx), left.end());
  }

  const NewNames& names() const { return names_; }

 private:
  using NamedUsage = std::pair<std::string, Usage>;
  using Sides = std::array<std::vector<NamedUsage>, 2>;

  /// Leaves over the heaviest that came, or the lightest that went, so that neither fails another.
  static void line_up(Sides& group) {
    const bool some_went = group[kBefore].size() > group[kNow].size();
    const auto weight = [](const NamedUsage& each) {
      const Usage& usage = each.second;
      return std::tuple(usage.local_memory_bytes(), usage.registers, usage.shared_bytes);
    };
    for (std::vector<NamedUsage>& side : group) {
      std::stable_sort(side.begin(), side.end(), [&](const NamedUsage& a, const NamedUsage& b) {
        return some_went ? weight(b) < weight(a) : weight(a) < weight(b);
      });
    }
  }

  Sides sides_;
  NewNames names_;
};

/// Pairs those of which one part changed: the parameters, the namespace or the template's arity.
void pair_redeclared(Pairing& pairing) {
  using Side = Pairing::Side;
  constexpr std::size_t kMostAdded = 3;
  const auto pair_by = [&](const auto& clue) {
    pairing.pair_by(Pairing::Match::only_one, [&](const std::string& name, Side side) {
      return clue(Declaration(name), side);
    });
  };
  for (std::size_t added = 1; added <= kMostAdded; ++added) {
    for (const Side longer : {Pairing::kNow, Pairing::kBefore}) {
      pair_by([&](const Declaration& each, Side side) {
        return each.without_last(0, side == longer ? added : 0);
      });
      pair_by([&](const Declaration& each, Side side) {
        return each.without_last(side == longer ? added : 0, 0);
      });
    }
  }
  // Of all that stands before a signature, this leaves out the namespaces alone.
  pair_by([](const Declaration& each, Side) { return read_symbol(each.text + "()").name; });
  pair_by([](const Declaration& each, Side) { return each.without_last(0, SIZE_MAX); });
  for (const Side abridged : {Pairing::kNow, Pairing::kBefore}) {
    pair_by([&](const Declaration& each, Side side) {
      return side != abridged || each.is_abridged() ? kernel_stem(each.text) : "\n";
    });
  }
}

}  // namespace

std::string without_numbers(const std::string& name) {
  return without_lambda_numbers(name.substr(0, name.rfind(" #")));
}

NewNames pair_usage(const Usages& before, const Usages& now,
                    const std::set<std::string>& ptx_only) {
  using Match = Pairing::Match;
  const auto namesakes = [](const std::string& name, auto) { return without_numbers(name); };
  Pairing pairing(before, now);
  pairing.pair_by(Match::same_figures, [](const std::string& name, auto) { return name; });
  pairing.pair_by(Match::same_figures, namesakes);
  pairing.pair_by(Match::lightest_first, namesakes);
  pairing.set_aside(ptx_only);
  pair_redeclared(pairing);
  pairing.pair_by(Match::same_figures,
                  [](const std::string& name, auto) { return kernel_stem(without_numbers(name)); });
  pair_redeclared(pairing);  // Those that are left may have become the only ones.
  pairing.pair_by(Match::only_one_of_same_figures, [](auto&, auto) { return std::string(); });
  return pairing.names();
}

}  // namespace paceline
