"""A trained detector: its folder, its manifest and card, and the predictor."""
