"""Everything that comes from outside or goes there: sources, file formats, and users' tables and lists."""
