"""Tags each longest run of capitalised words as a NAME, by features and weights alone."""

import sys

import semicrf


def features(label, previous, start, end, tokens):
    capitalised = sum(token[:1].isupper() for token in tokens[start:end])
    if label == "NAME":
        return {"name holds a small word": end - start - capitalised, "name follows a name": previous == "NAME"}
    return {"O holds a capitalised word": capitalised, "O is longer than a word": end - start > 1}


weights = {
    "name holds a small word": -5.0,
    "name follows a name": -5.0,
    "O holds a capitalised word": -5.0,
    "O is longer than a word": -5.0,
}
model = semicrf.FeatureModel(features, weights, labels=["O", "NAME"], max_length=None)

if __name__ == "__main__":
    for span in model.tag(sys.argv[1:] or ["i", "went", "to", "Blue", "Heron"]).spans:
        print(f"{span.label}\t{span.text}\t{span.probability:.3f}")
