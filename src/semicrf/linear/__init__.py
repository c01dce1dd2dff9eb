"""Models whose scores are sums of feature weights: the default tagger, and `FeatureModel`."""
