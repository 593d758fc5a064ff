// Reads and writes the values of options. Each codec has `type`, values(), parse() and print();
// parse() returns nothing for text that it does not accept.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <vector>

#include "mvfield/options.hpp"

namespace mvfield::detail {

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

struct FlagCodec {
  static constexpr OptionType type = OptionType::flag;

  static std::string values() { return "0|1"; }
  static std::optional<bool> parse(std::string_view text) {
    if (text == "1" || text == "true") return true;
    if (text == "0" || text == "false") return false;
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

  std::string values() const { return fmt::format("{}..{}", low, high); }
  std::optional<Number> parse(std::string_view text) const {
    const auto value = parse_number<Number>(text);
    return value && *value >= low && *value <= high ? value : std::nullopt;
  }
  static std::string print(Number value) { return fmt::format("{}", value); }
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
  std::optional<Value> parse(std::string_view text) const {
    const auto found = std::ranges::find(names, text, &Entry::first);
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
  std::optional<Size> parse(std::string_view text) const {
    const std::size_t cross = text.find_first_of("xX");
    const auto width = side.parse(text.substr(0, cross));
    const auto height =
        cross == std::string_view::npos ? width : side.parse(text.substr(cross + 1));
    return width && height ? std::optional(Size{*width, *height}) : std::nullopt;
  }
  static std::string print(Size size) { return fmt::format("{}x{}", size.width, size.height); }
};

/// In pixels, to the quarter.
struct IntervalCodec {
  static constexpr OptionType type = OptionType::interval;

  static std::string values() { return "N or MIN:MAX, in pixels to the quarter"; }
  static std::optional<Interval> parse(std::string_view text) {
    const std::size_t colon = text.find_first_of(":,");
    const auto first = quarters(text.substr(0, colon));
    if (!first) return std::nullopt;
    if (colon == std::string_view::npos) return Interval{-*first, *first};
    const auto last = quarters(text.substr(colon + 1));
    return last ? std::optional(Interval{*first, *last}) : std::nullopt;
  }
  static std::string print(Interval value) {
    return fmt::format("{}:{}", value.min / 4.0, value.max / 4.0);
  }

 private:
  static std::optional<int> quarters(std::string_view text) {
    const double value = 4 * parse_number<double>(text).value_or(NAN);
    if (value != std::round(value) || std::abs(value) > 1e9) return std::nullopt;
    return static_cast<int>(value);
  }
};

}  // namespace mvfield::detail
