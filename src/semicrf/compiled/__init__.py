"""What the kernels are built from: decorators, SIMD lanes and hash tables."""
