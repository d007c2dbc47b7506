"""One parse of a text, which every scorer and check shares."""
