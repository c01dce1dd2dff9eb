"""Ye & Ling's neural models, and Hugging Face encoders under the same output layers."""
