"""Finds incidents in the rollups, and tells the dashboard and each receiver the same about them."""
