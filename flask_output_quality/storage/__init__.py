"""Everything that speaks SQL.

`connections`, `log`, `rollups`, `spool` and `stores` each hold one thing. The modules here define
the tables, or work on the log and the rollups together: `append`, `verification` and `retention`.
"""
