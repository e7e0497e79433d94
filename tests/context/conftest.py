import gzip
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.trees import git, make_tree

FILES = {
    "crew list.csv": "\ufeffname;deck;age\r\nAnn;fore;41\r\nBo;aft;19\r\nCy;aft;30\r\n",
    "hold/cargo.json": '[{"item": "tea", "port": "Hull", "tons": 40}, {"item": "rum", "port": "Cork", "tons": 2}]',
    "hold/signals.jsonl": '{"flag": "red", "ms": 700, "at": "2023-06-01"}\n{"flag": "blue", "ms": 3}\n',
    "rigging.json": '{"mast": {"height": 30}}',
    "var/harbour.log": '10.0.0.1 - - [01/Jun/2023:09:00:00 +0000] "GET /pier HTTP/1.1" 403 12 "-" "curl"\n',
    "var/engine.log": "2023-06-01 09:10:00 WARN error in pump rpm=70\n2023-06-02 11:00:00 INFO valve shut\n",
    "var/ferry.log": "2023-06-01T09:00:00 10.0.0.2 GET /quay 200 0 90ms\n"
    "2023-06-01T11:00:00 10.0.0.3 GET /quay 503 7 1200ms\n2023-06-01T11:30:00 10.0.0.3 PUT /ramp 200 7 3ms\n",
    "etc/helm.conf": "# steering\nport = 80\nlights = on\n",
    "spare.txt": "port = 80\nrope\n",
    "charts/North Sea.map": "shoal\r\n",
    "charts/Baltic.map": "ice\n",
    "charts/drafts/Fjord.map": "deep\n",
    "tmp/scrap": "x",
    "etc/mark": "1.0\n",
    "hold/stores.tsv": "name\tkegs\nale\t3\n",
    "hail.sh": "echo ahoy\n",
    "issues/gazette-1.9.0.txt": "old news\n",
    "issues/gazette-1.10.0.txt": "fresh news\n",
    "upgrade.sql": "SELECT 1;\n",
    "Makefile": "launch:\n\t@echo afloat\n",
    "package.json": '{"scripts": {"hoist": "echo up"}}',
    ".env": "PASSWORD=hidden\n",
    "gone.txt": "x",
}


@pytest.fixture(scope="session")
def ship(tmp_path_factory):
    """A small project with a thing of each kind. Copy it before you change it."""
    ship = make_tree(tmp_path_factory.mktemp("sea") / "ship", FILES)
    (ship / "old.log.gz").write_bytes(gzip.compress(b"error in pump\n"))
    with zipfile.ZipFile(ship / "kit.zip", "w") as archive:
        archive.writestr("rope.txt", "hemp")
    with closing(sqlite3.connect(ship / "book.db")) as database:
        database.executescript(
            """CREATE TABLE "voyages" (id INTEGER, goal TEXT, cost DECIMAL(5, 2), billed INT, day TEXT,
            PRIMARY KEY (id));
            INSERT INTO voyages VALUES (1, 'Oslo', 9, 1, '2023-05-30'), (2, 'Riga', 4, 0, '2023-06-01'),
            (3, 'Riga', 6, 0, '2023-06-09')"""
        )
    git(
        ship,
        """tar cf box.tar spare.txt; git init -qb main --template=
        git config user.name t; git config user.email t@example.com
        git add .; git commit -qm 1; git tag v1.0; git rm -q gone.txt; git commit -qm 2; git tag v1.1
        git switch -qc work/refit; echo > new; git add new; git commit -qm 3; git switch -q main
        echo > more; git add more; git commit -qm 'Add more'
        git init -q --bare --template= ../far; git remote add origin ../far
        git push -qu origin main work/refit; echo x >> var/engine.log; git stash -qm 'oil change'""",
    )
    return ship
