// Faster ways through the commonest exhaustive stages, listed as in kernels.inc. A vendor may leave
// any of them out: see Runtime::has().
// clang-format off
MVFIELD_KERNEL(tabulate_words,    kGroupThreads,  TabulateWords<Isa>)
MVFIELD_KERNEL(columns_sad8,      kGroupThreads,  ColumnScan<Isa, 8>)
MVFIELD_KERNEL(columns_sad16,     kGroupThreads,  ColumnScan<Isa, 16>)
MVFIELD_KERNEL(tree_sad,          kTreeThreads,   TreeScan<Isa>)
MVFIELD_KERNEL(tabulate_energies, kGroupThreads,  TabulateEnergies<Isa>)
MVFIELD_KERNEL(matrix_ssd16,      kMatrixThreads, MatrixScan<Isa>)
// clang-format on
