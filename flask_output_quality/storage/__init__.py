"""Everything that speaks SQL: the spool, the log, its rollups and the tables beside them."""
