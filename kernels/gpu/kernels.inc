// Every kernel that all GPUs run, as MVFIELD_KERNEL(name, threads, body). The includer defines that
// macro: a vendor needs a C name for each, and the host a number. `Isa` is the includer's too.
// clang-format off
MVFIELD_KERNEL(import_bytes,         kGroupThreads, Import<Isa, Byte, Byte>)
MVFIELD_KERNEL(import_deep,          kGroupThreads, Import<Isa, Deep, Deep>)
MVFIELD_KERNEL(import_top_bits,      kGroupThreads, Import<Isa, Deep, Byte>)
MVFIELD_KERNEL(halve_bytes,          kGroupThreads, Halve<Isa, Byte, false>)
MVFIELD_KERNEL(halve_deep,           kGroupThreads, Halve<Isa, Deep, false>)
MVFIELD_KERNEL(halve_mask,           kGroupThreads, Halve<Isa, Byte, true>)
MVFIELD_KERNEL(half_pixels_bytes,    kGroupThreads, HalfPixels<Isa, Byte>)
MVFIELD_KERNEL(half_pixels_deep,     kGroupThreads, HalfPixels<Isa, Deep>)
MVFIELD_KERNEL(quarter_pixels_bytes, kGroupThreads, QuarterPixels<Isa, Byte>)
MVFIELD_KERNEL(quarter_pixels_deep,  kGroupThreads, QuarterPixels<Isa, Deep>)
MVFIELD_KERNEL(weigh_bytes,          kGroupThreads, WeighPlane<Isa, Byte>)
MVFIELD_KERNEL(weigh_deep,           kGroupThreads, WeighPlane<Isa, Deep>)
MVFIELD_KERNEL(copy,                 kGroupThreads, CopyWords<Isa>)

MVFIELD_KERNEL(lean_sad16,           kOneWave, Steps<PackedScorer<Isa, Byte, 16, Metrics::sad>, true>)
MVFIELD_KERNEL(steps_sad8,           kOneWave, Steps<PackedScorer<Isa, Byte, 8, Metrics::sad>>)
MVFIELD_KERNEL(steps_sad16,          kOneWave, Steps<PackedScorer<Isa, Byte, 16, Metrics::sad>>)
MVFIELD_KERNEL(steps_sad64,          kOneWave, Steps<PackedScorer<Isa, Byte, 64, Metrics::sad>>)
MVFIELD_KERNEL(steps_bytes,          kOneWave, Steps<PackedScorer<Isa, Byte, 64, Metrics::any, Terms::all>>)
MVFIELD_KERNEL(steps_deep_sad16,     kOneWave, Steps<PackedScorer<Isa, Deep, 16, Metrics::sad>>)
MVFIELD_KERNEL(steps_deep,           kOneWave, Steps<PackedScorer<Isa, Deep, 64, Metrics::any, Terms::all>>)

MVFIELD_KERNEL(scan_sad,             kOneWave, Scan<PackedScorer<Isa, Byte, 64, Metrics::whole_sad>>)
MVFIELD_KERNEL(scan_bytes,           kOneWave, Scan<PackedScorer<Isa, Byte, 64, Metrics::any, Terms::all>>)
MVFIELD_KERNEL(scan_deep_sad,        kOneWave, Scan<PackedScorer<Isa, Deep, 64, Metrics::whole_sad>>)
MVFIELD_KERNEL(scan_deep,            kOneWave, Scan<PackedScorer<Isa, Deep, 64, Metrics::any, Terms::all>>)

MVFIELD_KERNEL(rank_bytes,           kOneWave, Rank<PackedScorer<Isa, Byte, 64, Metrics::any, Terms::all>>)
MVFIELD_KERNEL(rank_deep,            kOneWave, Rank<PackedScorer<Isa, Deep, 64, Metrics::any, Terms::all>>)
MVFIELD_KERNEL(joint_bytes,          kOneWave, Join<PackedScorer<Isa, Byte, 64, Metrics::any, Terms::joint>>)
MVFIELD_KERNEL(joint_deep,           kOneWave, Join<PackedScorer<Isa, Deep, 64, Metrics::any, Terms::joint>>)
MVFIELD_KERNEL(score_bytes,          kOneWave, Score<Isa, Byte>)
MVFIELD_KERNEL(score_deep,           kOneWave, Score<Isa, Deep>)

MVFIELD_KERNEL(intra,                kGroupThreads, Intra<Isa>)
MVFIELD_KERNEL(weigh,                kOneWave, Weigh<Isa>)

MVFIELD_KERNEL(unpack,               kGroupThreads, Unpack<Isa>)
MVFIELD_KERNEL(digest,               kGroupThreads, TakeDigest<Isa>)
MVFIELD_KERNEL(squared_error,        kOneWave,      SquaredError<Isa>)
MVFIELD_KERNEL(sum_squares,          kGroupThreads, SumSquares<Isa>)
MVFIELD_KERNEL(compensate,           kGroupThreads, Compensate<Isa>)
MVFIELD_KERNEL(blend,                kGroupThreads, BlendPlane<Isa>)
MVFIELD_KERNEL(probe_noise,          kGroupThreads, ProbeNoise<Isa>)
// clang-format on
