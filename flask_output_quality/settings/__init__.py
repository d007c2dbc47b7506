"""Every setting: what it takes, its default, and where its value comes from."""
