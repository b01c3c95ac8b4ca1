"""A real PostgreSQL on loopback, in a scratch folder, that a test can stop and start again."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

PASSWORD = "pg-test-only-8d2e61b7"
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "shared_buffers": "16MB",
    "autovacuum": "off",
}


def find_programs():
    """The folder of initdb and postgres, which Debian keeps off PATH; or None."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self, programs):
        self._programs = programs
        self._folder = Path(tempfile.mkdtemp(prefix="tenon-postgres-"))
        self._options = {"cwd": self._folder, "env": {"LC_ALL": "C"}}
        self._process = None
        # Bound but not listening: it keeps the port, and refuses connections, while the server is down.
        self._holder = socket.socket()
        self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._holder.bind(("127.0.0.1", 0))
        self.port = self._holder.getsockname()[1]
        self.url = f"postgresql://tenon:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            user = pwd.getpwnam("nobody")
            os.chown(self._folder, user.pw_uid, user.pw_gid)
            self._options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}

    def create(self):
        secret = self._folder / "password"
        secret.write_text(PASSWORD)
        secret.chmod(0o644)  # the folder is private
        initdb = [self._programs / "initdb", "-D", "data", "-U", "tenon", "-E", "UTF8", "--no-sync"]
        initdb += ["--auth=password", "--pwfile=password"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **self._options)

    def start(self):
        """Start, unless it is running, and wait until it takes connections."""
        if self._process:
            return
        log = self._folder / "server.log"
        command = [self._programs / "postgres", "-D", "data", "-p", str(self.port)]
        command += [f"--{name}={value}" for name, value in SETTINGS.items()]
        with log.open("ab") as file:
            self._process = subprocess.Popen(command, stderr=file, **self._options)
        deadline = time.monotonic() + 120
        while True:
            try:
                return psycopg.connect(self.url).close()
            except psycopg.OperationalError:
                assert self._process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)

    def stop(self, crash=False):
        """Shut down, dropping the clients. After a `crash`, the next start has to recover."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait()
            self._process = None

    def restart(self, crash=False):
        self.stop(crash)
        self.start()

    def new_store(self):
        """Empty the database, which is far quicker than making another."""
        self.start()
        store = PostgresStore(self.url)
        store.sql("DROP SCHEMA IF EXISTS tenon CASCADE")
        return store

    def close(self):
        self.stop(crash=True)
        self._holder.close()
        shutil.rmtree(self._folder)


class PostgresStore:
    """As SqliteStore."""

    def __init__(self, location):
        self.location = location

    def _connect(self):
        return psycopg.connect(self.location, autocommit=True, options="-c search_path=tenon")

    def sql(self, statement):
        with self._connect() as database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def _tables(self):
        return [
            name
            for (name,) in self.sql(
                "SELECT tablename FROM pg_tables WHERE schemaname = 'tenon' ORDER BY 1"
            )
        ]

    @contextmanager
    def locked(self):
        with self._connect() as database, database.transaction():
            database.execute(f"LOCK TABLE {', '.join(self._tables())} IN EXCLUSIVE MODE")
            yield

    def oldest_writer(self):
        return self.sql("SELECT format FROM tenon_format")[0][0]

    def set_format(self, number):
        self.sql(f"UPDATE tenon_format SET format = {number}")

    def content(self):
        return repr([self.sql(f"SELECT * FROM {table}") for table in self._tables()]).encode()

    def check(self):
        """Wait until the server has dealt with all that killed clients had sent."""
        others = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'tenon'"
        while self.sql(others):
            time.sleep(0.02)
