// Gives the members of a struct names, by which they are set from text and printed.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "mvfield/error.hpp"
#include "mvfield/options.hpp"
#include "search/text.hpp"

namespace mvfield::detail {

// Reads and writes the values of options. Each codec has `type`, values(), parse() and print();
// parse() returns nothing for text that it does not accept.

template <class Number>
std::optional<Number> parse_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return value;
}

struct FlagCodec {
  static constexpr OptionType type = OptionType::flag;

  static std::string values() { return "0|1"; }
  static std::optional<bool> parse(std::string_view word) {
    if (word == "1" || word == "true") return true;
    if (word == "0" || word == "false") return false;
    return std::nullopt;
  }
  static std::string print(bool value) { return value ? "1" : "0"; }
};

template <class Number>
struct RangeCodec {
  static constexpr OptionType type =
      std::is_integral_v<Number> ? OptionType::integer : OptionType::number;
  Number low;
  Number high;

  std::string values() const { return text("{}..{}", low, high); }
  std::optional<Number> parse(std::string_view word) const {
    const auto value = parse_number<Number>(word);
    return value && *value >= low && *value <= high ? value : std::nullopt;
  }
  static std::string print(Number value) { return text("{}", value); }
};
using IntegerCodec = RangeCodec<int>;
using NumberCodec = RangeCodec<double>;

/// A value may have several names. It is printed by its first.
template <class Value>
struct ChoiceCodec {
  static constexpr OptionType type = OptionType::choice;
  using Entry = std::pair<std::string_view, Value>;
  std::vector<Entry> names;

  std::string values() const {
    std::string list;
    for (const auto& [name, value] : names) list.append(list.empty() ? "" : "|").append(name);
    return list;
  }
  std::optional<Value> parse(std::string_view word) const {
    const auto found = std::ranges::find(names, word, &Entry::first);
    return found == names.end() ? std::nullopt : std::optional(found->second);
  }
  std::string_view name_of(Value value) const {
    const auto found = std::ranges::find(names, value, &Entry::second);
    return found == names.end() ? std::string_view() : found->first;
  }
  std::string print(Value value) const { return std::string(name_of(value)); }
};

struct SizeCodec {
  static constexpr OptionType type = OptionType::size;
  IntegerCodec side;

  std::string values() const { return "N or WxH, each " + side.values(); }
  std::optional<Size> parse(std::string_view word) const {
    const std::size_t cross = word.find_first_of("xX");
    const auto width = side.parse(word.substr(0, cross));
    const auto height =
        cross == std::string_view::npos ? width : side.parse(word.substr(cross + 1));
    return width && height ? std::optional(Size{*width, *height}) : std::nullopt;
  }
  static std::string print(Size size) { return text("{}x{}", size.width, size.height); }
};

/// In pixels, to the quarter.
struct IntervalCodec {
  static constexpr OptionType type = OptionType::interval;

  static std::string values() { return "N or MIN:MAX, in pixels to the quarter"; }
  static std::optional<Interval> parse(std::string_view word) {
    const std::size_t colon = word.find_first_of(":,");
    const auto first = quarters(word.substr(0, colon));
    if (!first) return std::nullopt;
    if (colon == std::string_view::npos) return Interval{-*first, *first};
    const auto last = quarters(word.substr(colon + 1));
    return last ? std::optional(Interval{*first, *last}) : std::nullopt;
  }
  static std::string print(Interval value) {
    return text("{}:{}", value.min / 4.0, value.max / 4.0);
  }

 private:
  static std::optional<int> quarters(std::string_view word) {
    const double value = 4 * parse_number<double>(word).value_or(NAN);
    if (value != std::round(value) || std::abs(value) > 1e9) return std::nullopt;
    return static_cast<int>(value);
  }
};

/// `Values::group_of<Owner>` is the group of the options that are members of its base `Owner`.
template <class Values>
class OptionTable {
 public:
  template <class Owner, class Member, class Codec>
  void add(std::string_view name, Member Owner::* member, const Codec& codec,
           std::string_view fallback, std::string_view help) {
    const OptionGroup group = Values::template group_of<Owner>;
    options_.push_back({name, Codec::type, group, codec.values(), fallback, help});
    const auto set = [=](Values& values, std::string_view word) {
      const auto value = codec.parse(word);
      if (value) values.*member = *value;
      return value.has_value();
    };
    accessors_.push_back({set, [=](const Values& values) { return print(codec, values.*member); }});
  }

  std::span<const Option> options() const { return options_; }

  void set(Values& values, std::string_view name, std::string_view word) const {
    const std::size_t index = find(name);
    if (accessors_[index].set(values, word)) return;
    reject("{} cannot be '{}'; it takes {}", name, word, options_[index].values);
  }

  std::string get(const Values& values, std::string_view name) const {
    return accessors_[find(name)].get(values);
  }

 private:
  struct Accessor {
    std::function<bool(Values&, std::string_view)> set;
    std::function<std::string(const Values&)> get;
  };

  template <class Codec, class Value>
  static std::string print(const Codec& codec, const Value& value) {
    return codec.print(value);
  }

  template <class Codec, class Value>
  static std::string print(const Codec& codec, const std::optional<Value>& value) {
    return value ? codec.print(*value) : "";
  }

  std::size_t find(std::string_view name) const {
    const auto found = std::ranges::find(options_, name, &Option::name);
    if (found == options_.end()) reject("there is no option '{}'", name);
    return static_cast<std::size_t>(found - options_.begin());
  }

  std::vector<Option> options_;
  std::vector<Accessor> accessors_;
};

}  // namespace mvfield::detail
