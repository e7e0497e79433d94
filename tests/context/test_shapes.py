import gzip
import io
import zipfile

from hypothesis import given
from hypothesis import strategies as st

from aish.context.shapes import BYTES_READ, shape_of


@given(
    st.sampled_from(["a.csv", "a.json", "a.tgz", "a.zip", "a.log", "a.db", "a.gz"]),
    st.sampled_from([b"", b"[{", b'{"a":', b"\x1f\x8b", b"PK\3\4", b"SQLite format 3\0CREATE TABLE a(", b"a,b\n"]),
    st.binary(max_size=60) | st.text('{}[]",:a1\n', max_size=40).map(str.encode),
)
def test_any_file_has_a_shape_whose_rows_have_only_its_columns(name, start, rest):
    shape = shape_of(name, start + rest)
    assert all(row.keys() <= set(shape.columns) for row in shape.rows)


def test_a_zip_too_large_to_read_to_its_end_has_no_members():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("a", "a")
    assert shape_of("x.zip", data.getvalue()).columns == ("a",) and not shape_of("x.zip", data.getvalue()[:40]).columns


def test_only_the_start_of_a_packed_file_is_unpacked():
    (line,) = shape_of("a.gz", gzip.compress(b"a" * 20 * BYTES_READ)).lines
    assert len(line) == 4 * BYTES_READ
