"""Ye & Ling's neural model: a character CNN, word vectors and a BiLSTM under the hybrid output layer."""
