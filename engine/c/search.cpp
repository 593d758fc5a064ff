#include <algorithm>
#include <vector>

#include "engine/c/boundary.hpp"
#include "mvfield/error.hpp"

using namespace mvfield;
using namespace mvfield::detail;

namespace {

/// The caller's array as one of the C++ type, which has the same members in the same order.
template <class Ours, class Theirs>
std::span<Ours> same_array(Theirs* first, std::size_t count, const char* name) {
  static_assert(sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs));
  return array_of(reinterpret_cast<Ours*>(first), count, name);
}

const Frame& frame_of(const mvfield_frame* frame, const char* name) {
  return required(frame, name).frame;
}

/// A caller's pairs in C++ terms.
class Pairs {
 public:
  Pairs(const mvfield_pair* first, std::size_t count) {
    const auto* next = reinterpret_cast<const std::byte*>(first);
    for (std::size_t i = 0; i < count; ++i) {
      const mvfield_pair pair = read_struct(reinterpret_cast<const mvfield_pair*>(next), "pair");
      if (pair.struct_size != first->struct_size) {
        throw InvalidArgument("the pairs differ in struct_size; set it in every one");
      }
      add(pair);
      next += pair.struct_size;
    }
  }

  std::span<const Pair> all() const { return pairs_; }

 private:
  void add(const mvfield_pair& pair) {
    const Frame& frame = frame_of(pair.frame, "frame");
    const Frame& reference = frame_of(pair.reference, "reference");
    const auto hints = same_array<const Hint>(pair.hints, pair.hint_count, "hints");
    const auto lambdas = array_of(pair.lambdas, pair.lambda_count, "lambdas");
    const auto predictors = copy(array_of(pair.predictors, pair.predictor_count, "predictors"));
    pairs_.push_back({frame, reference, rect_of(pair.region), hints, predictors, lambdas});
  }

  /// A Vector is aligned more strictly than C99 can ask for.
  std::span<const Vector> copy(std::span<const mvfield_vector> vectors) {
    if (vectors.empty()) return {};
    std::vector<Vector>& kept = predictors_.emplace_back(vectors.size());
    std::ranges::transform(vectors, kept.begin(), [](auto v) { return Vector{v.x, v.y}; });
    return kept;
  }

  std::vector<Pair> pairs_;
  std::vector<std::vector<Vector>> predictors_;
};

mvfield_field empty_field(const mvfield_estimator* estimator) {
  return {estimator_of(estimator), estimator->execution.fields_on_device};
}

void search_pairs(const mvfield_estimator* estimator, const mvfield_pair* pairs,
                  std::span<mvfield_field*> results, bool waits) {
  std::ranges::fill(results, nullptr);
  mvfield_field model = empty_field(estimator);
  const Pairs given(pairs, results.size());

  // Everything is allocated first, so that nothing of ours can fail while work is in flight.
  model.work = std::make_shared<SharedWork>();
  std::vector<Field> fields(results.size());
  std::vector<std::unique_ptr<mvfield_field>> handles(results.size());
  for (auto& handle : handles) handle = std::make_unique<mvfield_field>(model);

  model.work->start(model.estimator.submit(given.all(), fields));
  if (waits) model.work->wait();
  for (std::size_t i = 0; i < results.size(); ++i) {
    handles[i]->field = std::move(fields[i]);
    results[i] = handles[i].release();
  }
}

}  // namespace

mvfield_status mvfield_estimate(const mvfield_estimator* estimator, const mvfield_pair* pairs,
                                size_t count, mvfield_field** fields) {
  return guarded([&] { search_pairs(estimator, pairs, array_of(fields, count, "fields"), true); });
}

mvfield_status mvfield_submit(const mvfield_estimator* estimator, const mvfield_pair* pairs,
                              size_t count, mvfield_field** fields) {
  return guarded([&] { search_pairs(estimator, pairs, array_of(fields, count, "fields"), false); });
}

mvfield_status mvfield_wait(const mvfield_field* field) {
  return guarded([&] {
    if (required(field, "field").work) field->work->wait();
  });
}

mvfield_status mvfield_refine_jointly(const mvfield_estimator* estimator,
                                      const mvfield_joint* joint, mvfield_field** field) {
  return create(field, "field", [&] {
    mvfield_field result = empty_field(estimator);
    const mvfield_joint given = read_struct(joint, "joint");
    Joint ours;
    ours.frame = frame_of(given.frame, "frame");
    ours.first_reference = frame_of(given.references[0], "references[0]");
    ours.second_reference = frame_of(given.references[1], "references[1]");
    ours.first = finished(given.fields[0]);
    ours.second = finished(given.fields[1]);
    ours.lambdas = array_of(given.lambdas, given.lambda_count, "lambdas");
    result.field = result.estimator.refine_jointly(ours);
    return result;
  });
}

mvfield_status mvfield_score(const mvfield_estimator* estimator, const mvfield_frame* frame,
                             const mvfield_frame* reference, const mvfield_weight* weight,
                             const mvfield_candidate* candidates, size_t count,
                             mvfield_match* matches) {
  return guarded([&] {
    estimator_of(estimator).score(frame_of(frame, "frame"), frame_of(reference, "reference"),
                                  same_array<const Candidate>(candidates, count, "candidates"),
                                  same_array<Match>(matches, count, "matches"),
                                  weight ? Weight{weight->scale, weight->offset} : Weight{});
  });
}
