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

Weight weight_of(const mvfield_weight* weight) {
  return weight != nullptr ? Weight{weight->scale, weight->offset} : Weight{};
}

/// A Vector is aligned more strictly than C99 can ask for.
std::vector<Vector> copy_of(const mvfield_vector* first, std::size_t count, const char* name) {
  const std::span<const mvfield_vector> theirs = array_of(first, count, name);
  std::vector<Vector> ours(count);
  std::ranges::transform(theirs, ours.begin(), [](auto v) { return Vector{v.x, v.y}; });
  return ours;
}

template <class Use>
void with_second(const mvfield_second_reference* second, std::size_t count, Use use) {
  const mvfield_second_reference given = read_struct(second, "second");
  const std::vector<Vector> vectors = copy_of(given.vectors, count, "second vectors");
  use(SecondReference{frame_of(given.frame, "second frame"), vectors, weight_of(given.weight)});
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
    Pair& ours =
        pairs_.emplace_back(Pair{frame, reference, rect_of(pair.region), hints, {}, lambdas});
    ours.vector_costs = array_of(pair.vector_costs, pair.vector_cost_count, "vector_costs");
    ours.weight = weight_of(pair.weight);
    if (pair.predictor_count > 0) {
      ours.predictors =
          predictors_.emplace_back(copy_of(pair.predictors, pair.predictor_count, "predictors"));
    }
    if (pair.seeds_count == 0) return;
    std::vector<Seeds>& seeds = seeds_.emplace_back();
    for (const mvfield_seeds& given : array_of(pair.seeds, pair.seeds_count, "seeds")) {
      seeds.push_back({finished(given.field), given.distance, given.field_distance});
    }
    ours.seeds = seeds;
  }

  std::vector<Pair> pairs_;
  std::vector<std::vector<Vector>> predictors_;
  std::vector<std::vector<Seeds>> seeds_;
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
    ours.vector_costs = array_of(given.vector_costs, given.vector_cost_count, "vector_costs");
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
                                  same_array<Match>(matches, count, "matches"), weight_of(weight));
  });
}

mvfield_status mvfield_score_jointly(const mvfield_estimator* estimator, const mvfield_frame* frame,
                                     const mvfield_frame* reference, const mvfield_weight* weight,
                                     const mvfield_second_reference* second,
                                     const mvfield_candidate* candidates, size_t count,
                                     mvfield_match* matches) {
  return guarded([&] {
    with_second(second, count, [&](const SecondReference& other) {
      estimator_of(estimator).score(frame_of(frame, "frame"), frame_of(reference, "reference"),
                                    same_array<const Candidate>(candidates, count, "candidates"),
                                    same_array<Match>(matches, count, "matches"), weight_of(weight),
                                    other);
    });
  });
}

mvfield_status mvfield_predict(const mvfield_estimator* estimator, const mvfield_frame* reference,
                               const mvfield_weight* weight, const mvfield_second_reference* second,
                               const mvfield_prediction* blocks, size_t count) {
  return guarded([&] {
    const auto predict = [&](const auto&... other) {
      estimator_of(estimator).predict(frame_of(reference, "reference"),
                                      same_array<const Prediction>(blocks, count, "blocks"),
                                      weight_of(weight), other...);
    };
    if (second == nullptr) return predict();
    with_second(second, count, predict);
  });
}
