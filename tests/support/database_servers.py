"""Real database servers on loopback, each in a folder of its own."""

import getpass
import glob
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support.waiting import wait_until


def require(found, what):
    """A bare machine goes without; CI may not."""
    if not found:
        (pytest.fail if os.getenv("CI") else pytest.skip)(f"{what} is not installed")
    return found


class DatabaseServer:
    account = stop_signal = None

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="output-quality-"))
        # Neither server will run as root.
        self._user = self.account if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._numbers = itertools.count()
        self._admin = sa.create_engine(
            self.url(self.first_database), poolclass=sa.NullPool, isolation_level="AUTOCOMMIT"
        )

    def __enter__(self):
        assert self._run(self.set_up_command()).wait() == 0, (self.folder / "log").read_text()
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._process = self._run(self.serve_command())
        wait_until(self._answers, timeout=120)

    def stop(self):
        self._process.send_signal(self.stop_signal)
        self._process.wait(60)

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        with self._admin.connect() as connection:
            connection.exec_driver_sql(f"CREATE SCHEMA {name}")
        return self.url(name)

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        try:
            self._admin.connect().close()
        except sa.exc.OperationalError:
            return False
        return True

    def _run(self, command):
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(
                command, user=self._user, cwd=self.folder, stdout=log, stderr=log
            )


class PostgreSQL(DatabaseServer):
    account = first_database = "postgres"
    stop_signal = signal.SIGINT

    def __init__(self, durable=False):
        found = shutil.which("initdb") or max(
            glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=""
        )
        self._programs = Path(require(found, "PostgreSQL")).resolve().parent
        self._options = [] if durable else ["-F"]
        super().__init__()

    def url(self, database):
        # A schema for each test: a database would be hundreds of files.
        server = f"postgresql+psycopg://postgres@127.0.0.1:{self.port}"
        return f"{server}/postgres?options=-csearch_path%3D{database}"

    def set_up_command(self):
        options = "-D data -U postgres -A trust -E UTF8 --no-locale --no-sync"
        return [self._programs / "initdb", *options.split()]

    def serve_command(self):
        options = f"-D data -h 127.0.0.1 -p {self.port} -k {self.folder}"
        return [self._programs / "postgres", *options.split(), *self._options]


class Replica(PostgreSQL):
    """A standby that has what its primary has now, and gets nothing more."""

    def __init__(self, primary):
        super().__init__()
        self._primary = primary

    def set_up_command(self):
        options = f"-D data -h 127.0.0.1 -p {self._primary.port} -U postgres -c fast --no-sync"
        return [self._programs / "pg_basebackup", *options.split()]

    def start(self):
        (self.folder / "data/standby.signal").touch()
        super().start()

    def promote(self):
        with self._admin.connect() as connection:
            assert connection.exec_driver_sql("SELECT pg_promote()").scalar()


class MariaDB(DatabaseServer):
    account = first_database = "mysql"
    stop_signal = signal.SIGKILL

    def __init__(self):
        path = f"{os.environ['PATH']}:/usr/sbin"
        self._server = require(shutil.which("mariadbd", path=path), "MariaDB")
        super().__init__()
        self._options = [
            "--no-defaults",
            f"--datadir={self.folder}/data",
            "--innodb-flush-log-at-trx-commit=0",
            "--innodb-log-file-size=8M",
            "--innodb-file-per-table=0",
            "--debug-no-sync",
        ]

    def url(self, database):
        return f"mysql+pymysql://root@127.0.0.1:{self.port}/{database}"

    def set_up_command(self):
        return ["mariadb-install-db", *self._options, "--auth-root-authentication-method=normal"]

    def serve_command(self):
        address = f"--bind-address=127.0.0.1 --port={self.port} --socket={self.folder}/socket"
        return [self._server, *self._options, *address.split()]


class MySQL(DatabaseServer):
    """Debian has none, so MYSQL_SERVER names the `mysqld` of one, as from conda-forge."""

    first_database = "mysql"
    stop_signal = signal.SIGKILL

    def __init__(self):
        self._server = require(os.getenv("MYSQL_SERVER"), "MySQL (MYSQL_SERVER)")
        super().__init__()
        self._options = [
            "--no-defaults",
            f"--user={getpass.getuser()}",
            f"--datadir={self.folder}/data",
            "--innodb-flush-log-at-trx-commit=0",
            "--innodb-redo-log-capacity=8M",
            "--skip-log-bin",
            "--performance-schema=off",
            "--character-set-server=utf8mb3",
        ]

    def url(self, database):
        return f"mysql+pymysql://root@127.0.0.1:{self.port}/{database}"

    def set_up_command(self):
        return [self._server, *self._options, "--initialize-insecure"]

    def serve_command(self):
        address = f"--bind-address=127.0.0.1 --port={self.port} --socket={self.folder}/socket"
        return [self._server, *self._options, *address.split(), "--mysqlx=off"]


class PgBouncer(DatabaseServer):
    """In transaction mode, with so few server connections that clients are sure to share them."""

    account = first_database = "postgres"
    stop_signal = signal.SIGKILL

    def __init__(self, postgresql):
        path = f"{os.environ['PATH']}:/usr/sbin"
        self._server = require(shutil.which("pgbouncer", path=path), "PgBouncer")
        super().__init__()
        schema = sa.make_url(postgresql.new_database()).query["options"].rpartition("=")[2]
        (self.folder / "users").write_text('"postgres" ""')
        (self.folder / "ini").write_text(
            "[databases]\n"
            f"postgres = host=127.0.0.1 port={postgresql.port}"
            f" connect_query='SET search_path = {schema}'\n"
            "[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )

    def url(self, database="postgres"):
        return f"postgresql+psycopg://postgres@127.0.0.1:{self.port}/{database}"

    def set_up_command(self):
        return [self._server, "--version"]

    def serve_command(self):
        return [self._server, "ini"]
