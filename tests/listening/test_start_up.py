import subprocess
import sys

SPY = "import sys; from specs_daemon.cli import main; main(sys.argv[1:]); print(*sys.modules, sep='\\n')"


def test_listening_with_cached_kernels_loads_neither_the_compiler_nor_the_training_libraries(
    tmp_path, demo_profile, scene, write_wav
):
    (tmp_path / "specs.yaml").write_text(f"profile: {demo_profile}\ncommands: [lamp on, lamp off]\n")
    write_wav(tmp_path / "scene.wav", scene("lamp on").audio)
    command = [sys.executable, "-c", SPY, "run", "--config", "specs.yaml", "--input", "scene.wav"]
    for _ in range(2):  # the first may have to compile
        printed = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert 'Command: "lamp on"' in printed
    assert not {"numba.np.linalg", "scipy.linalg", "scipy.sparse", "libsvm", "rich"} & set(printed.splitlines())
