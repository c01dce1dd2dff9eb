"""What a person knows besides labels: dictionaries, attribute columns and feature functions, as clues for a model."""
