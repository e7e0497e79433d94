from aish.executor.snapshot import read_snapshot


def test_readlines_settings_and_keymaps_are_read():
    readline = (
        b'set bell-style none\nset comment-begin # \nset bell-style visible\n\x1e\nemacs\x1e\n"a": yank\n\x1e\n\x1e'
    )
    snapshot = read_snapshot([b"", b"", b"", b"", readline], "/")
    assert snapshot.readline_settings == {"bell-style": "visible", "comment-begin": "# "}
    assert snapshot.keymaps == {"emacs": ('"a": yank\n', "", "")}
