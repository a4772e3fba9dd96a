import subprocess
import sys


def test_the_window_loads_no_solver_no_scikit_learn_and_nothing_of_slides():
    script = (
        "import sys, xcyt.app.desktop.shell.launch, xcyt.app.desktop.shell.window;"
        "slides = {'openslide', 'xcyt.app.desktop.slide', 'xcyt.workflows.scan'};"
        "print(*{'cvxpy', 'sklearn', *slides} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.split() == []
