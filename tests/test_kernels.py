import os
import subprocess
import sys

FILES = {
    "numbers": "STEP = 1\n",
    "inner": (
        "from siftstream.kernels import kernel\nfrom lane import numbers\n"
        "@kernel\ndef bump(x):\n    return x + numbers.STEP\n"
    ),
    "outer": (
        "from siftstream.kernels import kernel\nfrom lane.inner import bump\n"
        "@kernel\ndef twice(x):\n    return bump(bump(x))\n"
        "@kernel\ndef apart(x):\n    return -x\n"
    ),
}
PROGRAM = (
    "from lane.outer import apart, twice; apart(1);"
    "print(twice(0), *(len(it.stats.cache_hits) for it in (twice, apart)))"
)


def test_a_kernel_is_compiled_again_when_what_it_reaches_changes_and_only_then(tmp_path):
    (tmp_path / "lane").mkdir()

    def run(**changed):
        for name, source in changed.items():
            (tmp_path / "lane" / f"{name}.py").write_text(source)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    assert run(**FILES) == "2 0 0"
    assert run() == "2 1 1"
    assert run(numbers="STEP = 5\n") == "10 0 1"
    assert run(inner=FILES["inner"].replace("x +", "x -")) == "-10 0 1"
