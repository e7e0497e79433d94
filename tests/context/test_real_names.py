import pytest

from aish.context.examples import Example
from aish.context.real_names import with_real_names


@pytest.mark.parametrize(
    ("wording", "command", "request_", "adapted"),
    [
        ("the numbers from 1 to 5", "seq 1 5", "count from 5 to 9", "seq 5 9"),
        ("the numbers from 1 to 5", "seq 1 5", "count to 9", "seq 1 5"),
        ("all .bak files under /srv", "find /srv -name '*.bak'", "*.txt in /opt", "find /opt -name '*.txt'"),
        ("reverse 'drawer'", "echo 'drawer' | rev", 'turn "a b" round', "echo 'a b' | rev"),
        ("reverse 'drawer'", "echo 'drawer' | rev", """turn "it's $(x)" round""", "echo 'drawer' | rev"),
        ("files over 100 MB", "find . -size +100M", "files over 3 kB", "find . -size +100M"),
    ],
)
def test_an_example_takes_the_values_of_the_request_where_that_is_safe(wording, command, request_, adapted):
    assert with_real_names(Example(wording, command), [], request_).command == adapted
