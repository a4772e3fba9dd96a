"""The workstation's window."""

# PySide reads the source of every module that is imported after it, which would add a tenth of a
# second to the launch. So the library comes first.
import xcyt.archive.store
import xcyt.nuclei.detection.detector
import xcyt.nuclei.formats
import xcyt.workflows.laboratory.profiles  # noqa: F401
