import argparse

from bench.speed import __doc__ as description
from bench.speed import growth, peers
from bench.speed.shells import installed_peers

PARTS = {
    part.__name__: part
    for part in (
        *(peers.one_command, peers.start_up, peers.commands, peers.one_question),
        *(growth.keys, growth.idle, growth.long_life, growth.long_pipe, growth.tenfold),
    )
}

parser = argparse.ArgumentParser(description=description)
parser.add_argument("aish", help="the absolute path of bin/aish in a venv where it is installed")
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
options = parser.parse_args()
if "fish" not in installed_peers():
    parser.error("fish is the peer; install it")
for name in options.only:
    PARTS[name](installed_peers() | {"aish": options.aish})
