"""The estimators that label texts, once those are points."""
