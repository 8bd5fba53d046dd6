"""From the model's words to findings: asking, validating, doubting, storing and merging."""
