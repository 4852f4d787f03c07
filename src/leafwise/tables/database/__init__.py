"""Tables in a database, through SQLAlchemy."""
