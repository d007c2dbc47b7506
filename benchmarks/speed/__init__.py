"""What the extension costs, with each figure beside a baseline from the same run."""
