"""Each detector is a pure function from a claim and its passages to features and spans.

A module's `FEATURES` says for each feature whether more of it can only raise the doubt (1), only
lower it (-1), or do both (0). What a feature is worth is for the fitted judge to say.
"""
