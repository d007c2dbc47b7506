"""Turns stored totals into the figures that admins read. Knows neither Flask nor SQL."""
