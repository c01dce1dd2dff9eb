"""Runs the experiments of Ye & Ling (2018), and sets the results beside theirs."""
