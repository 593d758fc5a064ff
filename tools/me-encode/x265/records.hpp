// A Coding in the form that x265 loads.
#pragma once

#include "tools/me-encode/coding.hpp"
#include "tools/me-encode/x265/versions.hpp"

namespace mvfield::encode {

/// x265 copies the arrays, so one set serves every frame.
class Records {
 public:
  /// Takes the parameters as the open encoder has them, and the size before padding.
  Records(const x265_param& parameters, Size source);

  /// Its pointers last until the next call.
  x265_analysis_data of(const Coding& coding);

 private:
  void write(std::size_t i, const Unit& unit, const Mode& mode, int frame_qp);
  void point_at_arrays();

  int tree_;
  x265_analysis_data data_{};
  x265_analysis_intra_data intra_{};
  x265_analysis_inter_data inter_{};
  std::array<x265_weight_param, 6> weights_{};  ///< For each list and plane.

  // These have an entry for each part of a unit, and room for the most that there can be.
  std::vector<std::uint8_t> depths_;
  std::vector<std::int8_t> qp_offsets_;
  std::vector<std::uint8_t> directions_;
  std::array<std::vector<std::int8_t>, 2> references_;
  std::array<std::vector<x265_analysis_MV>, 2> vectors_;
  std::array<std::vector<std::uint8_t>, 2> predictors_;
  std::vector<std::uint8_t> modes_;
  std::vector<std::uint8_t> merges_;
  std::vector<std::uint8_t> chroma_modes_;
  std::vector<std::uint8_t> shapes_;

  std::vector<std::uint8_t> luma_modes_;  ///< For each 4x4 block.
};

}  // namespace mvfield::encode
