import subprocess
import sys


def test_the_window_loads_neither_a_solver_nor_scikit_learn():
    script = (
        "import sys, xcyt.app.desktop.shell.launch, xcyt.app.desktop.shell.window;"
        "print(*{'cvxpy', 'sklearn'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.split() == []
