"""What a network reads, as arrays, and how its scores become lattices. None of it needs PyTorch."""
