// What stands behind the C interface's handles.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>

#include "mvfield/analysis.hpp"
#include "mvfield/estimator.hpp"
#include "mvfield/mvfield.h"

namespace mvfield::detail {

/// A submission that any of its fields may wait for, on any thread, and any number of times.
class SharedWork {
 public:
  void start(Pending pending) { pending_ = std::move(pending); }

  void wait() {
    const std::lock_guard lock(mutex_);
    try {
      pending_.wait();
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_) std::rethrow_exception(failure_);
    done_ = true;
  }

  bool done() const { return done_; }

 private:
  std::mutex mutex_;
  Pending pending_;
  std::exception_ptr failure_;
  std::atomic<bool> done_ = false;
};

}  // namespace mvfield::detail

// NOLINTBEGIN(readability-identifier-naming)
struct mvfield_options {
  mvfield::Settings settings;
  mvfield::Execution execution;
};

struct mvfield_estimator {
  mvfield::Estimator estimator;
  mvfield::Execution execution;
};

struct mvfield_frame {
  mvfield::Frame frame;
};

struct mvfield_field {
  mvfield::Estimator estimator;  ///< For the format of the search.
  bool on_device = false;
  std::shared_ptr<mvfield::detail::SharedWork> work{};  ///< Null if it was never in flight.
  mvfield::Field field{};
};

struct mvfield_buffer {
  mvfield::Buffer buffer;
};

struct mvfield_analyser {
  mvfield::SceneAnalyser analyser;
};
// NOLINTEND(readability-identifier-naming)
