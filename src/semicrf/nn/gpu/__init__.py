"""The lattice's forward, backward and Viterbi passes as Triton kernels, for scores that are on a GPU."""
