"""The `calibrated` profile: each score estimates the probability that the reply is fine."""
