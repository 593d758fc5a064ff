#include "mvfield/options.hpp"

#include "engine/checks.hpp"
#include "engine/option_table.hpp"

namespace mvfield {
namespace {

using detail::ChoiceCodec;
using detail::FlagCodec;
using detail::IntegerCodec;

/// Lets one pointer-to-member syntax reach the fields of both.
struct Values : Settings, Execution {
  template <class Owner>
  static constexpr auto group_of =
      std::is_same_v<Owner, Settings> ? OptionGroup::search : OptionGroup::machine;
};

using Table = detail::OptionTable<Values>;

const ChoiceCodec<Backend>& backend_names() {
  using enum Backend;
  static const ChoiceCodec<Backend> names{
      {{"auto", automatic}, {"reference", reference}, {"cpu", cpu}, {"cuda", cuda}, {"hip", hip}}};
  return names;
}

void add_plan_options(Table& table) {
  using enum Preset;
  using enum Method;
  table.add("preset", &Settings::preset,
            ChoiceCodec<Preset>{
                {{"fast", fast}, {"balanced", balanced}, {"best", best}, {"smooth", smooth}}},
            "balanced", "What to favour: speed, encoding, the lowest cost, or true motion");
  table.add("method", &Settings::method,
            ChoiceCodec<Method>{{{"hier", hier},
                                 {"full", full},
                                 {"esa", full},
                                 {"tss", tss},
                                 {"tdls", tdls},
                                 {"ntss", ntss},
                                 {"fss", fss},
                                 {"ds", ds},
                                 {"hexbs", hexbs},
                                 {"epzs", epzs},
                                 {"umh", umh}}},
            "hier", "How to search; full and esa are exhaustive");
  table.add("block", &Settings::block, detail::SizeCodec{{kMinBlockSide, kMaxBlockSide}},
            "16; 8 for smooth", "The size of a block");
  table.add("overlap", &Settings::overlap, IntegerCodec{0, kMaxBlockSide / 2},
            "0; half a block for smooth",
            "Pixels that neighbouring blocks share, up to half a side");
  table.add("partitions", &Settings::partitions, FlagCodec{}, "off",
            "Search every square and half from the block, 64x64 by default, to 8x8, and pick the "
            "cheapest split");
  table.add("subpel", &Settings::subpel, ChoiceCodec<int>{{{"1", 1}, {"2", 2}, {"4", 4}}},
            "4; 1 for fast", "Positions in a pixel");
}

void add_bound_options(Table& table) {
  using enum Edge;
  table.add("range", &Settings::range, IntegerCodec{0, kMaxRange}, "256; 32 for full",
            "The most pixels that a vector may reach each way");
  table.add("limit-x", &Settings::limit_x, detail::IntervalCodec{}, "the range",
            "Narrower bounds on the horizontal component");
  table.add("limit-y", &Settings::limit_y, detail::IntervalCodec{}, "the range",
            "Narrower bounds on the vertical component");
  table.add("edge", &Settings::edge,
            ChoiceCodec<Edge>{{{"extend", extend}, {"constant", constant}, {"inside", inside}}},
            "extend", "What lies outside the reference picture");
  table.add("edge-value", &Settings::edge_value, IntegerCodec{0, UINT16_MAX}, "0",
            "The luma of a constant edge, at the source's depth");
}

void add_cost_options(Table& table) {
  using enum Filter;
  ChoiceCodec<Metric> metrics;
  search::for_each_metric([&]<Metric kMetric>() {
    metrics.names.emplace_back(search::traits_of(kMetric).name, kMetric);
  });
  table.add("metric", &Settings::metric, metrics, "sad", "How distortion is measured");
  table.add(
      "filter", &Settings::filter,
      ChoiceCodec<Filter>{{{"h264", h264}, {"hevc", hevc}, {"av1", av1}, {"bilinear", bilinear}}},
      "h264", "Whose luma interpolation to use");
  table.add("lambda", &Settings::lambda, IntegerCodec{0, kMaxLambda}, "4",
            "The price of a vector's bit, in 8-bit SAD");
  table.add("qp", &Settings::qp, IntegerCodec{0, kMaxQp}, "none",
            "Set lambda from an H.264 or HEVC quantiser");
  table.add("chroma", &Settings::chroma, FlagCodec{}, "off", "Add Cb and Cr to the distortion");
  table.add("top-8-bits", &Settings::top_8_bits, FlagCodec{}, "off",
            "Search only the top 8 bits of deeper samples, for speed");
  table.add("fades", &Settings::fades, FlagCodec{}, "off",
            "Estimate a weight and an offset for each pair, and match through them");
  table.add("steady-light", &Settings::steady_light, FlagCodec{}, "off",
            "Let smooth assume that the lighting does not change, for speed");
}

void add_extra_options(Table& table) {
  table.add("candidates", &Settings::candidates, IntegerCodec{1, kMaxCandidates}, "1",
            "How many distinct vectors to keep for each block");
  table.add("intra", &Settings::intra, FlagCodec{}, "off",
            "Also give each block's cost without a reference");
  table.add("consistency", &Settings::consistency, FlagCodec{}, "off",
            "Also search backwards, and flag the blocks on which both searches agree");
}

void add_machine_options(Table& table) {
  using enum Simd;
  table.add("backend", &Execution::backend, backend_names(), "auto",
            "Where to search; all give the same field");
  table.add("threads", &Execution::threads, IntegerCodec{0, detail::kMaxThreads}, "0",
            "Threads that search; 0 is one for each core");
  table.add("simd", &Execution::simd,
            ChoiceCodec<Simd>{{{"auto", automatic},
                               {"portable", portable},
                               {"sse41", sse41},
                               {"avx2", avx2},
                               {"avx512", avx512},
                               {"neon", neon}}},
            "auto", "The instruction set of the cpu back end");
  table.add("device", &Execution::device, IntegerCodec{0, 255}, "0", "Which GPU to use");
}

const Table& table() {
  static const Table all = [] {
    Table table;
    add_plan_options(table);
    add_bound_options(table);
    add_cost_options(table);
    add_extra_options(table);
    add_machine_options(table);
    return table;
  }();
  return all;
}

}  // namespace

std::span<const Option> options() { return table().options(); }

void set_option(Settings& settings, Execution& execution, std::string_view name,
                std::string_view value) {
  Values values{settings, execution};
  table().set(values, name, value);
  settings = static_cast<const Settings&>(values);
  execution = static_cast<const Execution&>(values);
}

std::string get_option(const Settings& settings, const Execution& execution,
                       std::string_view name) {
  return table().get({settings, execution}, name);
}

std::string_view name_of(Backend backend) { return backend_names().name_of(backend); }

}  // namespace mvfield
