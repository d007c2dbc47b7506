"""Totals for each hour, six hours, day and week: writing, summing and checking them."""
