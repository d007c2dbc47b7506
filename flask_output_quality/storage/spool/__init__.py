"""What a host keeps on its own disk, so that no entry is lost while the database is down."""
