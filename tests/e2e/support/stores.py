"""A store seen from outside, as an administrator sees it."""

import sqlite3
from contextlib import closing, contextmanager


class SqliteStore:
    def __init__(self, path):
        self.path = path
        self.location = str(path)

    def sql(self, statement):
        """Run and commit one statement, and give its rows as tuples."""
        with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    @contextmanager
    def locked(self):
        """Keep every writer out."""
        with closing(sqlite3.connect(self.path, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield

    def oldest_writer(self):
        return self.sql("PRAGMA user_version")[0][0]

    def set_format(self, number):
        self.sql(f"PRAGMA user_version = {number}")

    def content(self):
        """Every stored byte. The -shm file is only an index of the WAL."""
        return b"".join(
            file.read_bytes()
            for file in self.path.parent.glob(f"{self.path.name}*")
            if not file.name.endswith("-shm")
        )

    def check(self):
        assert self.sql("PRAGMA integrity_check") == [("ok",)]
