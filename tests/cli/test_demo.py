from earkey.tools.demo.server import LocalServer


def test_demo_accepts_genuine_and_rejects_impostor_under_both_weights(tmp_path):
    demo = LocalServer(tmp_path).run_command("demo")
    lines = [line.split() for line in demo.stdout.splitlines() if line.startswith(("  genuine", "  impostor"))]
    assert [words[:2] for words in lines] == [["genuine", "accept"], ["impostor", "reject"]] * 2, demo.stderr
    assert (demo.returncode, "synthetic" in demo.stdout) == (0, True)
    assert not (tmp_path / "data").exists()
